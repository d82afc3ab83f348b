//! What the specification cannot know of: leases, here of one second.

use std::time::Duration;

use busproof::transport::{
    Audience, Delivery, Intent, Outgoing, Sender, Subscriber, Subscription, SubscriptionSpec,
    Transport, Usage,
};
use busproof::wire::{Envelope, Headers};
use busproof_kit::witness::WitnessError as Error;
use busproof_kit::{FaultProxy, Specification, TestResult};
use busproof_nats::conformance::NatsRig;
use busproof_nats::{Nats, NatsOptions};
use tokio::time::timeout;

const LEASE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(15);

pub fn add(specification: Specification, rig: &NatsRig) -> Specification {
    let options = |prefix| NatsOptions {
        lease: LEASE,
        ..rig.options(prefix)
    };
    specification
        .test("nats::leases::outlast-work", outlast_work(options("held")))
        .test("nats::leases::loss-revokes", loss_revokes(options("lost")))
}

struct Replica {
    transport: Nats,
    subscription: Box<dyn Subscription>,
}

impl Replica {
    async fn start(options: NatsOptions, prefetch: u32) -> Result<Self, Error> {
        let transport = Nats::new(options);
        transport.open(&Usage::new("workers")).await?;
        let spec = SubscriptionSpec::new("jobs", Audience::Group("workers".into()), prefetch);
        let subscription = transport.subscribe(&spec).await?;
        Ok(Self {
            transport,
            subscription,
        })
    }

    async fn send(&mut self, body: &'static str) -> TestResult {
        let message = Outgoing {
            channel: "jobs".into(),
            intent: Intent::Command,
            envelope: Envelope::new(Headers::default(), body),
        };
        Ok(self.transport.send(&message).await?)
    }

    async fn next(&mut self, within: Duration) -> Option<Delivery> {
        let mut batch = Vec::new();
        let receive = self.subscription.receive(&mut batch, 1);
        timeout(within, receive).await.ok()?;
        batch.pop()
    }

    async fn expect(&mut self, body: &str) -> Result<Delivery, Error> {
        let delivery = self.next(PATIENCE).await.ok_or("nothing came")?;
        assert_eq!(delivery.envelope.clone()?.body, body);
        Ok(delivery)
    }
}

/// A running handler, a backoff and a message that only waits its turn all keep their leases.
async fn outlast_work(options: NatsOptions) -> TestResult {
    let mut holder = Replica::start(options.clone(), 3).await?;
    let mut held = Vec::new();
    for body in ["running", "resting", "waiting"] {
        holder.send(body).await?;
        held.push(holder.expect(body).await?);
    }
    assert!(held[0].begin() && held[1].begin());
    held[1].rest();
    let mut rival = Replica::start(options, 3).await?;
    assert!(rival.next(LEASE * 3).await.is_none(), "a lease ran out");
    for delivery in &mut held {
        assert!(!delivery.revoked.is_cancelled());
        delivery.ack().await?;
    }
    // The rival was listening all along.
    holder.subscription.close().await?;
    rival.send("later").await?;
    rival.expect("later").await.map(drop)
}

/// The connection stays open, so only the lease can tell the holder.
async fn loss_revokes(options: NatsOptions) -> TestResult {
    let proxy = FaultProxy::bind().await?;
    proxy.forward_to(options.server.clone());
    let proxied = NatsOptions {
        server: proxy.address().to_string(),
        ..options.clone()
    };
    let mut holder = Replica::start(proxied, 1).await?;
    holder.send("job").await?;
    let mut lost = holder.expect("job").await?;
    let mut rival = Replica::start(options, 1).await?;
    proxy.black_hole().await;
    let mut taken_over = rival.expect("job").await?;
    assert_eq!(taken_over.redeliveries, Some(1));
    let revoked = timeout(LEASE, lost.revoked.cancelled()).await;
    revoked.map_err(|_| "the holder was not told")?;
    assert!(lost.ack().await.is_err(), "a lost lease settled a message");
    Ok(taken_over.ack().await?)
}
