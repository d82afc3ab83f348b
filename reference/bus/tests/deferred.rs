//! What a handler's deferred sends and its settlement do when a transport misbehaves.

mod common;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use busproof::memory::MemoryBroker;
use busproof::transport::{
    Outgoing, Requester, Sender, Transport, TransportError, TransportErrorKind, async_trait,
};
use busproof::wire::{Envelope, header};
use busproof::{Bus, BusBuilder, CallOptions, Context, Endpoint, Intake, Operation};
use common::{publish, queue, ticking};
use parking_lot::Mutex;
use tokio::time::sleep;

/// Takes messages, through a queue or directly, unless `fails` says otherwise for that try.
#[derive(Clone)]
struct Peer {
    direct: bool,
    fails: fn(u32) -> Option<TransportErrorKind>,
    tries: Arc<AtomicU32>,
    taken: Arc<Mutex<Vec<Envelope>>>,
}

impl Peer {
    fn new(direct: bool, fails: fn(u32) -> Option<TransportErrorKind>) -> Self {
        Self {
            direct,
            fails,
            tries: Arc::default(),
            taken: Arc::default(),
        }
    }

    fn bodies(&self) -> Vec<u32> {
        let taken = self.taken.lock();
        taken
            .iter()
            .map(|message| serde_json::from_slice(&message.body).unwrap())
            .collect()
    }
}

impl Transport for Peer {
    fn sender(&self) -> Option<&dyn Sender> {
        (!self.direct).then_some(self)
    }

    fn requester(&self) -> Option<&dyn Requester> {
        self.direct.then_some(self)
    }
}

#[async_trait]
impl Sender for Peer {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        if let Some(kind) = (self.fails)(self.tries.fetch_add(1, Ordering::Relaxed)) {
            return Err(TransportError::new(kind, "as told"));
        }
        self.taken.lock().push(message.envelope.clone());
        Ok(())
    }
}

#[async_trait]
impl Requester for Peer {
    async fn call(&self, message: &Outgoing) -> Result<Envelope, TransportError> {
        self.send(message).await.map(|()| Envelope::default())
    }
}

/// Handles the tick `n` by deferring the numbers below it, over the transport `peer`.
fn counting(broker: &MemoryBroker, peer: impl Transport, options: CallOptions) -> BusBuilder {
    let count = move |context: Context, below: u32| {
        let options = options.clone();
        async move {
            let caller = context.caller("count")?.with(options);
            for number in 0..below {
                caller.send(0, &number).await?;
            }
            Ok(())
        }
    };
    let builder = ticking(broker, count).transport("peer", peer);
    builder.calls_named(
        "count",
        vec![Operation::command("Counter", "Count")],
        Some("peer"),
    )
}

async fn run(builder: BusBuilder, tick: u32, time: Duration) -> Bus {
    let bus = builder.build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, tick).await.unwrap();
    sleep(time).await;
    bus
}

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test(start_paused = true)]
async fn many_sends_arrive_in_the_order_in_which_they_were_made() {
    let (broker, counted) = (MemoryBroker::new(), Arc::new(Mutex::new(Vec::new())));
    let record = counted.clone();
    let counter = Endpoint::new(
        Operation::command("Counter", "Count"),
        move |_, number: u32| {
            record.lock().push(number);
            async { Ok(()) }
        },
    );
    let builder = counting(&broker, broker.clone(), CallOptions::new());
    run(builder.endpoint(Intake::on("peer"), counter), 900, HOUR).await;
    assert_eq!(*counted.lock(), Vec::from_iter(0..900));
}

#[tokio::test(start_paused = true)]
async fn a_send_that_meets_an_outage_is_not_overtaken_within_its_key() {
    let peer = Peer::new(false, |tries| {
        (tries == 0).then_some(TransportErrorKind::Unreachable)
    });
    let keyed = CallOptions::new().key("k");
    run(counting(&MemoryBroker::new(), peer.clone(), keyed), 3, HOUR).await;
    assert_eq!(peer.bodies(), [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_broker_outage_costs_no_attempt_however_long_it_lasts() {
    let broker = MemoryBroker::new();
    let peer = Peer::new(false, |tries| {
        (tries < 5000).then_some(TransportErrorKind::Unreachable)
    });
    let bus = run(counting(&broker, peer.clone(), CallOptions::new()), 1, HOUR).await;
    assert!(!bus.health().await.ready);
    sleep(HOUR).await;
    assert!(bus.health().await.ready);
    assert_eq!(
        (peer.bodies(), queue(&broker).take_dead_letters()),
        (vec![0], vec![])
    );
}

#[tokio::test(start_paused = true)]
async fn a_direct_peer_that_never_confirms_costs_attempts_and_not_readiness() {
    let broker = MemoryBroker::new();
    let slow = Peer::new(true, |_| Some(TransportErrorKind::TimedOut));
    run(counting(&broker, slow.clone(), CallOptions::new()), 1, HOUR).await;
    assert_eq!(slow.tries.load(Ordering::Relaxed), 5);
    assert_eq!(queue(&broker).take_dead_letters().len(), 1);

    let broker = MemoryBroker::new();
    let down = Peer::new(true, |_| Some(TransportErrorKind::Unreachable));
    let bus = run(
        counting(&broker, down, CallOptions::new()),
        1,
        Duration::from_secs(10),
    )
    .await;
    assert!(bus.health().await.ready);
    sleep(HOUR).await;
    assert_eq!(queue(&broker).take_dead_letters().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_send_that_a_later_attempt_repeats_keeps_its_id() {
    let peer = Peer::new(false, |tries| {
        (tries == 1).then_some(TransportErrorKind::Rejected)
    });
    let bus = run(
        counting(&MemoryBroker::new(), peer.clone(), CallOptions::new()),
        2,
        HOUR,
    )
    .await;
    publish(&bus, 1).await.unwrap();
    sleep(HOUR).await;
    assert_eq!(peer.bodies(), [0, 0, 1, 0]);
    let taken = peer.taken.lock();
    let ids: Vec<_> = taken
        .iter()
        .map(|m| m.headers.get(header::MESSAGE_ID).unwrap())
        .collect();
    assert!(
        ids[0] == ids[1] && ids[0] != ids[2] && ids[0] != ids[3],
        "{ids:?}"
    );
    assert!(ids.iter().all(|id| id.len() == 32));
}
