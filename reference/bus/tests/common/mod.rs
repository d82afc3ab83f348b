//! A bus over in-memory queues, whose one handler a test supplies.

#![allow(dead_code, reason = "each test program uses its own part")]

use busproof::memory::{MemoryBroker, MemoryQueue};
use busproof::{Bus, BusBuilder, Context, Endpoint, HandlerError, Intake, Operation};

pub fn tick() -> Operation {
    Operation::event("Tick").on("ticks")
}

/// Publishes and handles [`tick`], whose payload is a number.
pub fn ticking<F>(
    broker: &MemoryBroker,
    handler: impl Fn(Context, u32) -> F + Clone + Send + Sync + 'static,
) -> BusBuilder
where
    F: Future<Output = Result<(), HandlerError>> + Send + 'static,
{
    Bus::builder("clock")
        .transport("memory", broker.clone())
        .calls_named("tick", vec![tick()], Some("memory"))
        .endpoint(Intake::on("memory"), Endpoint::new(tick(), handler))
}

pub async fn publish(bus: &Bus, number: u32) -> Result<(), busproof::Error> {
    bus.caller("tick")?.send(0, &number).await
}

pub fn queue(broker: &MemoryBroker) -> MemoryQueue {
    broker.queue("ticks", &tick().group("clock")).unwrap()
}

/// On a paused clock, time moves only once every task is waiting.
pub async fn settle() {
    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
}
