//! The client's socket loop.

use std::sync::Arc;
use std::time::Duration;

use busproof::wire::new_id;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use crate::connection::Connection;
use crate::endpoint::Endpoint;
use crate::guard::Hangup;
use crate::outbound::client_identity;
use crate::run::Run;
use crate::socket::Role;

/// How long the DEALER waits for the SUB, so that what the server publishes in answer to a first
/// message finds the subscription in place.
const HEAD_START: Duration = Duration::from_millis(500);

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
            if is_down(&subscriber) {
                let (trying, tried) = oneshot::channel();
                let task = attend(
                    run.clone(),
                    Role::Subscriber,
                    publisher.clone(),
                    Some(trying),
                );
                subscriber = Some(connections.spawn(task));
                let _ = timeout(HEAD_START, tried).await;
            }
            if is_down(&dealer) {
                let role = Role::Dealer(client_identity(&secret, round));
                dealer = Some(connections.spawn(attend(run.clone(), role, router.clone(), None)));
            }
            connections.join_next().await;
            sleep(run.options().recovery_interval).await;
            while connections.try_join_next().is_some() {}
        }
    };
    run.ended.run_until_cancelled(rounds).await;
    connections
}

/// `trying` is dropped once the connection is made or has failed.
async fn attend(run: Arc<Run>, role: Role, server: Endpoint, trying: Option<oneshot::Sender<()>>) {
    let made = Connection::establish(&run, role, TcpStream::connect(server.address())).await;
    drop(trying);
    let hangup = match made {
        Ok(connection) => connection.serve(&run).await,
        Err(hangup) => hangup,
    };
    match hangup {
        Hangup::Closing => {}
        Hangup::Violation(cause) => run.log().disconnected(server, cause),
        Hangup::Gone(_) | Hangup::Local(_) => run.log().unconnected(server, hangup),
    }
}
