//! What the bus tells a transport that may have to hand its messages to another consumer.

use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Closed, Delivery, Settle, Subscriber, Subscription, SubscriptionSpec, Transport,
    TransportError, TransportErrorKind, async_trait,
};
use busproof::wire::DeadLetter;
use busproof::{Bus, CancellationToken, Endpoint, Intake, Operation, Settings};
use parking_lot::Mutex;

/// Has one message, which the bus may begin only so often, and which cannot be parked.
#[derive(Clone)]
struct Lender {
    calls: Arc<Mutex<Vec<&'static str>>>,
    beginnings: usize,
    lent: bool,
}

impl Transport for Lender {
    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }
}

#[async_trait]
impl Subscriber for Lender {
    async fn subscribe(
        &self,
        _: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        Ok(Box::new(self.clone()))
    }

    fn is_durable(&self) -> bool {
        true
    }
}

#[async_trait]
impl Subscription for Lender {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, _: usize) {
        if std::mem::replace(&mut self.lent, true) {
            return std::future::pending().await;
        }
        batch.push(Delivery::new(
            Ok(Arc::default()),
            CancellationToken::new(),
            self.clone(),
        ));
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        Ok(())
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        Ok(Closed::default())
    }
}

#[async_trait]
impl Settle for Lender {
    fn begin(&mut self) -> bool {
        let left = self.beginnings.checked_sub(1);
        self.calls.lock().push(left.map_or("refused", |_| "begin"));
        self.beginnings = left.unwrap_or(0);
        left.is_some()
    }

    fn rest(&mut self) {
        self.calls.lock().push("rest");
    }

    async fn ack(&mut self) -> Result<(), TransportError> {
        self.calls.lock().push("ack");
        Ok(())
    }

    async fn park(&mut self, _: &DeadLetter) -> Result<(), TransportError> {
        self.calls.lock().push("park");
        Err(TransportError::new(TransportErrorKind::Rejected, "no"))
    }

    fn release(&mut self) {
        self.calls.lock().push("release");
    }
}

/// What becomes of a message whose two attempts fail.
async fn calls(beginnings: usize) -> String {
    let calls = Arc::<Mutex<Vec<_>>>::default();
    let lender = Lender {
        calls: calls.clone(),
        beginnings,
        lent: false,
    };
    let log = calls.clone();
    let handler = Endpoint::without_payload(Operation::event("Tick"), move |_, _| {
        log.lock().push("handler");
        async { Err::<(), _>("no".into()) }
    });
    let settings = Settings {
        attempts: 2,
        ..Settings::default()
    };
    let builder = Bus::builder("app")
        .settings(settings)
        .transport("lender", lender);
    let bus = builder
        .endpoint(Intake::default(), handler)
        .build()
        .unwrap();
    bus.start().await.unwrap();
    tokio::time::sleep(Duration::from_secs(60)).await;
    calls.lock().join(" ")
}

#[tokio::test(start_paused = true)]
async fn all_work_is_announced_and_stops_when_the_transport_says_no() {
    assert_eq!(calls(0).await, "refused release");
    assert_eq!(calls(1).await, "begin handler rest refused release");
    assert_eq!(
        calls(3).await,
        "begin handler rest begin handler park rest begin park rest refused release"
    );
}
