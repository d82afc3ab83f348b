//! The client's socket loop.

use std::sync::Arc;
use std::time::Duration;

use busproof::wire::new_id;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::connection::Connection;
use crate::endpoint::Endpoint;
use crate::guard::Hangup;
use crate::outbound::client_identity;
use crate::run::Run;
use crate::socket::Role;

/// How long either socket waits for the other's attempt to connect.
const TURN: Duration = Duration::from_millis(500);

pub(crate) async fn stay_connected(
    run: Arc<Run>,
    [router, publisher]: [Endpoint; 2],
) -> JoinSet<()> {
    let mut connections = JoinSet::new();
    let secret = new_id();
    let is_down = |task: &Option<AbortHandle>| task.as_ref().is_none_or(AbortHandle::is_finished);
    let rounds = async {
        let (mut subscriber, mut dealer) = (None, None);
        for round in 0u64.. {
            // The DEALER connects first and speaks last. A server that it has found has bound its
            // publisher too, so what that publishes in answer to a first message is not missed.
            let subscribed = run.ended.child_token();
            for (task, role, server) in [
                (
                    &mut dealer,
                    Role::Dealer(client_identity(&secret, round)),
                    &router,
                ),
                (&mut subscriber, Role::Subscriber, &publisher),
            ] {
                if is_down(task) {
                    let (trying, tried) = oneshot::channel();
                    let attending = attend(
                        run.clone(),
                        role,
                        server.clone(),
                        trying,
                        subscribed.clone(),
                    );
                    *task = Some(connections.spawn(attending));
                    let _ = timeout(TURN, tried).await;
                }
            }
            subscribed.cancel();
            connections.join_next().await;
            sleep(run.options().recovery_interval).await;
            while connections.try_join_next().is_some() {}
        }
    };
    run.ended.run_until_cancelled(rounds).await;
    connections
}

/// `trying` is dropped once the connection is made or has failed. It is used from `go` on.
async fn attend(
    run: Arc<Run>,
    role: Role,
    server: Endpoint,
    trying: oneshot::Sender<()>,
    go: CancellationToken,
) {
    let made = Connection::establish(&run, role, TcpStream::connect(server.address())).await;
    drop(trying);
    let hangup = match made {
        Ok(connection) => {
            go.cancelled().await;
            connection.serve(&run).await
        }
        Err(hangup) => hangup,
    };
    match hangup {
        Hangup::Closing => {}
        Hangup::Violation(cause) => run.log().disconnected(server, cause),
        Hangup::Gone(_) | Hangup::Local(_) => run.log().unconnected(server, hangup),
    }
}
