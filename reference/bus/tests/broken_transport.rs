//! A transport that breaks its contract must neither make the bus spin nor leave it looking well.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use busproof::transport::{
    Audience, Closed, Delivery, Outgoing, Sender, Settle, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, TransportErrorKind, async_trait,
};
use busproof::wire::DeadLetter;
use busproof::{Bus, CancellationToken, Endpoint, Intake, Operation};

/// Delivers one message again and again, and can settle nothing. Its reply subscription panics.
#[derive(Clone, Copy)]
struct Broken {
    replies: bool,
}

fn refused() -> Result<(), TransportError> {
    Err(TransportError::new(TransportErrorKind::Rejected, "no"))
}

impl Transport for Broken {
    fn sender(&self) -> Option<&dyn Sender> {
        Some(self)
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }
}

#[async_trait]
impl Sender for Broken {
    async fn send(&self, _: &Outgoing) -> Result<(), TransportError> {
        refused()
    }
}

#[async_trait]
impl Subscriber for Broken {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        Ok(Box::new(Self {
            replies: spec.audience == Audience::Replies,
        }))
    }

    fn is_durable(&self) -> bool {
        true
    }
}

#[async_trait]
impl Subscription for Broken {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, _: usize) {
        if self.replies {
            std::panic::resume_unwind(Box::new("oops"));
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
        batch.push(Delivery::new(
            Ok(Arc::default()),
            CancellationToken::new(),
            *self,
        ));
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        refused()
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        Ok(Closed::default())
    }
}

#[async_trait]
impl Settle for Broken {
    async fn ack(&mut self) -> Result<(), TransportError> {
        refused()
    }

    async fn park(&mut self, _: &DeadLetter) -> Result<(), TransportError> {
        refused()
    }

    fn release(&mut self) {}
}

#[tokio::test(start_paused = true)]
async fn a_message_that_cannot_be_acknowledged_comes_again_at_a_pace() {
    let runs = Arc::new(AtomicU32::new(0));
    let count = runs.clone();
    let handler = Endpoint::without_payload(Operation::event("Tick"), move |_, _| {
        count.fetch_add(1, Ordering::Relaxed);
        async { Ok(()) }
    });
    let builder = Bus::builder("app").transport("broken", Broken { replies: false });
    let bus = builder
        .endpoint(Intake::default().prefetch(1), handler)
        .build()
        .unwrap();
    bus.start().await.unwrap();
    tokio::time::sleep(Duration::from_millis(9_500)).await;
    assert_eq!(runs.load(Ordering::Relaxed), 10);
    assert!(!bus.health().await.ready);
}

#[tokio::test(start_paused = true)]
async fn a_bus_that_can_hear_no_replies_is_not_ready() {
    let builder = Bus::builder("app").transport("broken", Broken { replies: false });
    let bus = builder
        .calls_named("get", vec![Operation::request("A", "Get")], None)
        .build()
        .unwrap();
    bus.start().await.unwrap();
    tokio::time::sleep(Duration::from_millis(1)).await;
    assert!(!bus.health().await.ready);
}
