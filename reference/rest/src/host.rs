//! An HTTP server that lives exactly as long as a bus needs one.
//!
//! axum's own graceful shutdown does not do: it closes the listener first, which fails the liveness
//! probe during the drain, and then waits for clients without a bound.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use busproof::{Bus, StartError, StopReport};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::health_routes;

/// The longest that the last answers get, after the bus has stopped, to reach their clients.
const LINGER: Duration = Duration::from_secs(3);
/// How long a connection may go without a whole request head.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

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
/// Routes of your own take part in the drain if they are [`gated`](crate::gated).
///
/// It returns at most 3 s after the bus has stopped, whatever clients do.
pub async fn host(
    bus: &Bus,
    listener: TcpListener,
    routes: Router,
) -> Result<StopReport, HostError> {
    let shutdown = busproof::shutdown_signal().map_err(HostError::Signal)?;
    Ok(host_until(bus, listener, routes, shutdown).await?)
}

/// [`host`], until `shutdown` completes.
pub async fn host_until(
    bus: &Bus,
    listener: TcpListener,
    routes: Router,
    shutdown: impl Future,
) -> Result<StopReport, StartError> {
    let routes = health_routes(bus).merge(routes);
    let (mut connections, closing) = (JoinSet::new(), CancellationToken::new());
    let mut running = pin!(bus.run_until(shutdown));
    let outcome = loop {
        tokio::select! {
            biased;
            outcome = &mut running => break outcome,
            Some(_) = connections.join_next() => {}
            stream = accept(&listener) => {
                connections.spawn(converse(stream, routes.clone(), closing.clone()));
            }
        }
    };
    drop(listener);
    closing.cancel();
    let ended = async { while connections.join_next().await.is_some() {} };
    let _ = tokio::time::timeout(LINGER.min(bus.settings().close_timeout), ended).await;
    outcome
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

async fn converse(stream: TcpStream, routes: Router, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut server = http1::Builder::new();
    server
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT);
    let connection =
        server.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let mut connection = pin!(connection.with_upgrades());
    if closing.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
