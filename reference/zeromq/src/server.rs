//! The server's socket loop.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{TransportError, TransportErrorKind};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use crate::connection::Connection;
use crate::endpoint::Endpoint;
use crate::guard::Hangup;
use crate::run::Run;
use crate::socket::Role;

/// An error in accepting, such as a lack of file descriptors, would come again at once.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

pub(crate) struct Listeners {
    router: TcpListener,
    publisher: TcpListener,
    pub addresses: [SocketAddr; 2],
}

impl Listeners {
    pub async fn bind([router, publisher]: &[Endpoint; 2]) -> Result<Self, TransportError> {
        let bind = async |endpoint| {
            listen(endpoint).await.map_err(|error| {
                let what = format!("cannot bind {endpoint}");
                TransportError::caused_by(TransportErrorKind::Invalid, what, &error)
            })
        };
        // The publisher first, so that a client which finds the router finds both.
        let (publisher, publisher_address) = bind(publisher).await?;
        let (router, router_address) = bind(router).await?;
        Ok(Self {
            router,
            publisher,
            addresses: [router_address, publisher_address],
        })
    }

    pub async fn serve(self, run: Arc<Run>) -> JoinSet<()> {
        let max_peers = run.options().max_peers.min(Semaphore::MAX_PERMITS);
        let [router_seats, publisher_seats] = [(); 2].map(|()| Arc::new(Semaphore::new(max_peers)));
        let mut connections = JoinSet::new();
        loop {
            let (accepted, role, seats) = tokio::select! {
                () = run.ended.cancelled() => return connections,
                Some(_) = connections.join_next() => continue,
                accepted = self.publisher.accept() => (accepted, Role::Publisher, &publisher_seats),
                accepted = self.router.accept() => (accepted, Role::Router, &router_seats),
            };
            match (accepted, seats.clone().try_acquire_owned()) {
                (Ok((tcp, peer)), Ok(seat)) => {
                    connections.spawn(attend(run.clone(), role, tcp, peer, seat));
                }
                (Ok((_, peer)), Err(_)) => {
                    let cause = format_args!("the endpoint has its `max_peers` of {max_peers}");
                    run.log().disconnected(peer, cause);
                }
                (Err(error), _) => {
                    run.log().unconnected("unknown", error);
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }
}

/// Only one address is tried, or a second server on `localhost` would quietly take the other.
async fn listen(endpoint: &Endpoint) -> io::Result<(TcpListener, SocketAddr)> {
    let address = lookup_host(endpoint.address())
        .await?
        .min_by_key(SocketAddr::is_ipv6);
    let listener = TcpListener::bind(address.ok_or(io::ErrorKind::AddrNotAvailable)?).await?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

async fn attend(
    run: Arc<Run>,
    role: Role,
    tcp: TcpStream,
    peer: SocketAddr,
    _seat: OwnedSemaphorePermit,
) {
    let greeted = Connection::establish(&run, role, async { Ok(tcp) });
    let hangup = match greeted.await {
        Ok(connection) => connection.serve(&run).await,
        Err(hangup) => hangup,
    };
    match hangup {
        Hangup::Gone(cause) => tracing::debug!(%peer, %cause, "a peer has gone"),
        Hangup::Closing => {}
        Hangup::Violation(cause) => run.log().disconnected(peer, cause),
        Hangup::Local(cause) => run.log().unconnected(peer, cause),
    }
}
