//! A subscription to a pull consumer, and the task that keeps it fed.

use std::sync::Arc;
use std::time::Duration;

use async_nats::StatusCode;
use busproof::CancellationToken;
use busproof::transport::{
    Audience, Closed, Delivery, Subscription, SubscriptionSpec, async_trait,
};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::DropGuard;

use crate::connection::{Connection, Link, Result, interrupted};
use crate::format;
use crate::lease::Leases;

/// A pull cannot be withdrawn without stranding what is on its way, so a stop waits this long.
const PULL: Duration = Duration::from_millis(200);
/// When the server deletes the consumer of a replica that died.
const ABANDONED: Duration = Duration::from_secs(3600);

pub async fn subscribe(link: Arc<Link>, spec: &SubscriptionSpec) -> Result<Box<dyn Subscription>> {
    let (prefix, group) = (&link.options.prefix, spec.audience.group());
    let group = group.map_or("", |group| group);
    let replica = matches!(spec.audience, Audience::Replica(_));
    let (sender, deliveries) = mpsc::unbounded_channel();
    let closing = link.closed.child_token();
    let (stopping, stopped) = (closing.child_token(), CancellationToken::new());
    let consumer = Consumer {
        stream: format::name(&[prefix, &spec.channel]),
        name: match replica {
            true => format::name(&[group, &busproof::wire::new_id()]),
            false => format::name(&[group]),
        },
        replica,
        dead_letters: format::dead_letters(prefix, &spec.channel, group),
        room: Arc::new(Semaphore::new(spec.prefetch as usize)),
        deliveries: sender,
        stopping: stopping.clone(),
        stopped: stopped.clone(),
        closing: closing.clone(),
        link,
    };
    let declared = consumer.declare().await?;
    Ok(Box::new(Queue {
        closing: closing.drop_guard(),
        stopping,
        stopped,
        deliveries,
        task: tokio::spawn(consumer.run(declared)),
    }))
}

struct Queue {
    closing: DropGuard,
    stopping: CancellationToken,
    stopped: CancellationToken,
    deliveries: mpsc::UnboundedReceiver<Delivery>,
    task: JoinHandle<Result<()>>,
}

#[async_trait]
impl Subscription for Queue {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        if self.deliveries.recv_many(batch, limit).await == 0 {
            std::future::pending().await
        }
    }

    async fn stop_intake(&mut self) -> Result<()> {
        self.stopping.cancel();
        self.stopped.cancelled().await;
        Ok(())
    }

    async fn close(self: Box<Self>) -> Result<Closed> {
        drop(self.closing);
        self.task.await.map_err(interrupted)??;
        Ok(Closed::default())
    }
}

struct Consumer {
    link: Arc<Link>,
    stream: String,
    name: String,
    replica: bool,
    dead_letters: String,
    /// One permit for each message that may still be fetched.
    room: Arc<Semaphore>,
    deliveries: mpsc::UnboundedSender<Delivery>,
    stopping: CancellationToken,
    /// Cancelled once no pull is open, and none will be.
    stopped: CancellationToken,
    closing: CancellationToken,
}

/// A connection, and what the server said of the consumer on it.
type Declared = (Connection, Value);

impl Consumer {
    fn call(&self, verb: &str) -> String {
        format!("CONSUMER.{verb}.{}.{}", self.stream, self.name)
    }

    async fn declare(&self) -> Result<Declared> {
        let connection = self.link.connection()?;
        connection.declare_stream(&self.stream, "interest").await?;
        let config = json!({
            "durable_name": self.name,
            "deliver_policy": "new",
            "ack_policy": "explicit",
            "ack_wait": self.link.options.lease.as_nanos(),
            "max_ack_pending": -1,
            "inactive_threshold": if self.replica { ABANDONED.as_nanos() } else { 0 },
        });
        let request = json!({ "stream_name": self.stream, "config": config });
        let call = self.call("DURABLE.CREATE");
        let info = connection.api(&call, Some(request)).await?;
        Ok((connection, info))
    }

    async fn declare_again(&self) -> Result<Declared> {
        let lease = self.link.options.lease;
        let declared = timeout(lease, self.declare()).await;
        let (connection, info) = declared.map_err(interrupted)??;
        // The lost leases, among them any that never arrived here, must run out first, or later
        // messages would overtake theirs. The server tells nobody when they have.
        if info["num_ack_pending"] != 0 {
            sleep(lease + lease / 6).await;
        }
        Ok((connection, info))
    }

    async fn run(self, mut declared: Declared) -> Result<()> {
        let _stopped = self.stopped.clone().drop_guard();
        while let Err(error) = self.consume(declared).await {
            if self.closing.is_cancelled() {
                return Err(error);
            }
            tracing::warn!(%error, stream = self.stream, "lost a subscription");
            let recovery = self.link.recover(|| self.declare_again());
            match self.stopping.run_until_cancelled(recovery).await {
                Some(again) => declared = again,
                None => return Ok(()),
            }
        }
        if self.replica {
            let connection = self.link.connection()?;
            connection.api(&self.call("DELETE"), None).await?;
        }
        Ok(())
    }

    /// Works until the subscription has closed. After an error, all its deliveries are revoked.
    async fn consume(&self, (connection, info): Declared) -> Result<()> {
        let (released, releases) = mpsc::unbounded_channel();
        let leases = Arc::new(Leases {
            connection: connection.clone(),
            lost: connection.lost.child_token(),
            closing: self.closing.clone(),
            dead_letters: self.dead_letters.clone(),
            held: Default::default(),
            released,
        });
        let _revoke = leases.lost.clone().drop_guard();
        let still_there = || async {
            let now = connection.api(&self.call("INFO"), None).await?;
            let same = now["created"] == info["created"];
            same.then_some(())
                .ok_or_else(|| interrupted("the consumer was replaced"))
        };
        tokio::select! {
            Err(error) = self.pull(&leases) => Err(error),
            lost = leases.renew(self.link.options.lease, still_there) => lost,
            closed = self.give_back(&leases, releases) => closed,
            () = connection.lost.cancelled() => Err(interrupted("the connection to NATS was lost")),
        }
    }

    /// Asks for as many messages as there is room for, one pull at a time, until the stop.
    async fn pull(&self, leases: &Arc<Leases>) -> Result<()> {
        let client = &leases.connection.client;
        let address = client.new_inbox();
        let inbox = client.subscribe(address.clone()).await;
        let mut inbox = inbox.map_err(interrupted)?;
        let next_room = || self.room.clone().acquire_owned();
        while let Some(Ok(first)) = self.stopping.run_until_cancelled(next_room()).await {
            let more = std::iter::from_fn(|| self.room.clone().try_acquire_owned().ok());
            let rooms = Vec::from_iter(more.chain([first]));
            let subject = format!("$JS.API.{}", self.call("MSG.NEXT"));
            let pull = json!({ "batch": rooms.len(), "expires": PULL.as_nanos() }).to_string();
            let asked = client.publish_with_reply(subject, address.clone(), pull.into());
            asked.await.map_err(interrupted)?;
            for room in rooms {
                let next = timeout(self.link.options.lease, inbox.next()).await;
                let silence = || interrupted("a pull got no answer");
                let message = next.ok().flatten().ok_or_else(silence)?;
                match message.status {
                    None => {}
                    Some(StatusCode::TIMEOUT) => break,
                    Some(status) => return Err(interrupted(format!("a pull got {status}"))),
                }
                let mut delivery = leases.hold(&message, room)?;
                let headers = message.headers.as_ref();
                match headers.and_then(|headers| headers.get(format::ONLY_FOR)) {
                    Some(other) if other.as_str() != self.name => delivery.ack().await?,
                    // If the subscription is gone, dropping the delivery releases it.
                    _ => drop(self.deliveries.send(delivery)),
                }
            }
        }
        self.stopped.cancel();
        Ok(())
    }

    /// Passes releases on in their order and, at the close, releases the rest.
    async fn give_back(
        &self,
        leases: &Leases,
        mut releases: mpsc::UnboundedReceiver<String>,
    ) -> Result<()> {
        let closed = || async { tokio::join!(self.closing.cancelled(), self.stopped.cancelled()) };
        loop {
            tokio::select! {
                biased;
                Some(subject) = releases.recv() => leases.settle(subject, "-NAK").await?,
                _ = closed() => return leases.release_all().await,
            }
        }
    }
}
