//! Typed buses on both ends.

use std::sync::Arc;

use busproof::{Bus, Context, Error, Event, Fault, HandlerError, Items};
use busproof_zeromq::ZeroMq;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::peer::Peer;
use crate::rig::*;

#[busproof::contract(name = "Test.ISums", channel = "sums")]
trait Sums {
    async fn double(&self, context: Context, number: u32) -> Result<u32, Fault>;
    async fn count(&self, context: Context, to: u32, items: Items<u32>)
    -> Result<(), HandlerError>;
}

#[derive(Serialize, Deserialize, Event)]
struct Noted {
    number: u32,
}

/// Doubling takes a permit, and says that it has begun.
#[derive(Clone)]
struct Gated {
    permits: Arc<Semaphore>,
    begun: Arc<Semaphore>,
}

impl Gated {
    fn new(permits: usize) -> Self {
        Self {
            permits: Arc::new(Semaphore::new(permits)),
            begun: Arc::new(Semaphore::new(0)),
        }
    }
}

impl Sums for Gated {
    async fn double(&self, _: Context, number: u32) -> Result<u32, Fault> {
        self.begun.add_permits(1);
        self.permits.acquire().await.unwrap().forget();
        Ok(number * 2)
    }

    async fn count(&self, _: Context, to: u32, items: Items<u32>) -> Result<(), HandlerError> {
        for number in 0..to {
            items.send(&number).await?;
        }
        Ok(())
    }
}

async fn serving(transport: &ZeroMq, sums: Gated) -> Bus {
    let bus = Bus::builder("serving").transport("zeromq", transport.clone());
    let bus = bus.serve(SumsServer::new(sums)).build().unwrap();
    bus.start().await.unwrap();
    bus
}

async fn calling(transport: &ZeroMq) -> (Bus, SumsClient) {
    let bus = Bus::builder("calling").transport("zeromq", transport.clone());
    let bus = bus.calls::<SumsClient>().build().unwrap();
    bus.start().await.unwrap();
    let sums = bus.client().unwrap();
    (bus, sums)
}

fn client_of(server: &ZeroMq) -> ZeroMq {
    ZeroMq::connect(options(server.bound_endpoints().unwrap()))
}

async fn exercise(sums: &SumsClient) {
    let calls = (0..200).map(async |number| sums.double(&number).await);
    let doubled = soon(try_join_all(calls)).await.unwrap();
    assert_eq!(doubled, (0..400).step_by(2).collect::<Vec<_>>());
    let streams = (0..4).map(async |_| {
        let items = sums.count(&1000).await?.map(Result::unwrap);
        Ok::<Vec<_>, Error>(items.collect().await)
    });
    for items in soon(try_join_all(streams)).await.unwrap() {
        assert_eq!(items, (0..1000).collect::<Vec<_>>());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_client_calls_and_streams_through_a_subscription_that_it_keeps_full() {
    let mut narrow = any_ports();
    narrow.subscription_capacity = 1;
    let server = ZeroMq::bind(narrow);
    let service = serving(&server, Gated::new(200)).await;
    let (caller, sums) = calling(&client_of(&server)).await;
    exercise(&sums).await;
    assert!(caller.stop().await.is_clean() && service.stop().await.is_clean());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_server_calls_and_streams_from_a_client() {
    let server = ZeroMq::bind(any_ports());
    let (_caller, sums) = calling(&server).await;
    let _service = serving(&client_of(&server), Gated::new(200)).await;
    until(|| server.subscribers("sums.double") * server.subscribers("sums.count") == 1).await;
    exercise(&sums).await;
}

#[tokio::test]
async fn a_drain_finishes_running_requests_and_turns_away_the_next() {
    let (server, gate) = (ZeroMq::bind(any_ports()), Gated::new(0));
    let service = serving(&server, gate.clone()).await;
    let (_caller, sums) = calling(&client_of(&server)).await;
    let drain = async {
        gate.begun.acquire().await.unwrap().forget();
        let during = async {
            until(|| service.state() == busproof::State::Draining).await;
            let refusal = sums.double(&2).await.unwrap_err();
            assert!(
                matches!(&refusal, Error::Fault(fault) if fault.code == "retryable_unavailable")
            );
            gate.permits.add_permits(1);
        };
        tokio::join!(service.stop(), during).0
    };
    let (doubled, report) = soon(async { tokio::join!(sums.double(&1), drain) }).await;
    assert_eq!(doubled.unwrap(), 2);
    assert!(report.is_clean(), "{report:?}");
}

#[tokio::test]
async fn poison_leaves_the_service_ready_and_listening() {
    let mut tiny = any_ports();
    tiny.dead_letter_capacity = 1;
    let server = ZeroMq::bind(tiny);
    let (handled, mut numbers) = tokio::sync::mpsc::unbounded_channel();
    let service = Bus::builder("serving")
        .transport("zeromq", server.clone())
        .subscribe(move |_: Context, noted: Noted| {
            std::future::ready(handled.send(noted.number).map_err(Into::into))
        })
        .build()
        .unwrap();
    service.start().await.unwrap();
    let mut peer = Peer::dealer(server.bound_endpoints().unwrap(), "").await;
    for number in 0..3 {
        peer.send("anyprotocol.event.noted", &envelope(number, "poison"))
            .await;
    }
    until(|| server.discarded_dead_letters() == 2).await;
    let publisher = Bus::builder("calling").transport("zeromq", client_of(&server));
    let publisher = publisher.publishes::<Noted>().build().unwrap();
    publisher.start().await.unwrap();
    publisher.publish(&Noted { number: 7 }).await.unwrap();
    assert_eq!(soon(numbers.recv()).await, Some(7));
    assert!(service.health().await.ready);
    assert_eq!(server.take_dead_letters().len(), 1);
}
