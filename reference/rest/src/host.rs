//! An HTTP server that lives exactly as long as a bus needs one.
//!
//! axum's own graceful shutdown does not do: it closes the listener first, which fails the liveness
//! probe during the drain, and then waits for clients without a bound.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use busproof::{Bus, StartError, StopReport};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::connection::converse;
use crate::health_routes;

/// The longest that the last answers get, after the bus has stopped, to reach their clients.
const LINGER: Duration = Duration::from_secs(3);

/// Why a host did not run.
#[derive(Debug, thiserror::Error)]
pub enum HostError {
    /// Signals cannot be caught.
    #[error("SIGTERM cannot be caught")]
    Signal(#[source] std::io::Error),
    /// The bus did not start.
    #[error(transparent)]
    Start(#[from] StartError),
}

/// Runs `bus` until SIGTERM or SIGINT, and serves `routes` and the [health routes](health_routes)
/// from before its start to the end of its drain.
///
/// It speaks HTTP/1.1 and HTTP/2, without TLS. Routes of your own take part in the drain if they are
/// [`gated`](crate::gated).
///
/// It returns at most 3 s after the bus has stopped, whatever clients do.
pub async fn host(
    bus: &Bus,
    listener: TcpListener,
    routes: Router,
) -> Result<StopReport, HostError> {
    host_all(bus, [(listener, routes)]).await
}

/// [`host`], until `shutdown` completes.
pub async fn host_until(
    bus: &Bus,
    listener: TcpListener,
    routes: Router,
    shutdown: impl Future,
) -> Result<StopReport, StartError> {
    host_all_until(bus, [(listener, routes)], shutdown).await
}

/// [`host`], on several listeners. Each serves its own routes, and the health routes.
pub async fn host_all(
    bus: &Bus,
    listeners: impl IntoIterator<Item = (TcpListener, Router)>,
) -> Result<StopReport, HostError> {
    let shutdown = busproof::shutdown_signal().map_err(HostError::Signal)?;
    Ok(host_all_until(bus, listeners, shutdown).await?)
}

/// [`host_all`], until `shutdown` completes.
pub async fn host_all_until(
    bus: &Bus,
    listeners: impl IntoIterator<Item = (TcpListener, Router)>,
    shutdown: impl Future,
) -> Result<StopReport, StartError> {
    let mut arrivals = stream::SelectAll::new();
    for (listener, routes) in listeners {
        arrivals.push(arrivals_at(listener, health_routes(bus).merge(routes)));
    }
    let max_calls = bus.settings().direct_concurrency;
    let (mut connections, closing) = (JoinSet::new(), CancellationToken::new());
    let mut running = pin!(bus.run_until(shutdown));
    let outcome = loop {
        tokio::select! {
            biased;
            outcome = &mut running => break outcome,
            Some(_) = connections.join_next() => {}
            Some((stream, routes)) = arrivals.next() => {
                connections.spawn(converse(stream, routes, max_calls, closing.clone()));
            }
        }
    };
    drop(arrivals);
    closing.cancel();
    let ended = async { while connections.join_next().await.is_some() {} };
    let _ = tokio::time::timeout(LINGER.min(bus.settings().close_timeout), ended).await;
    outcome
}

fn arrivals_at(listener: TcpListener, routes: Router) -> BoxStream<'static, (TcpStream, Router)> {
    let streams = stream::unfold(listener, |listener| async {
        Some((accept(&listener).await, listener))
    });
    streams.zip(stream::repeat(routes)).boxed()
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) => {
                // Most likely the process is out of descriptors, until some connection ends.
                tracing::warn!(%error, "could not accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
