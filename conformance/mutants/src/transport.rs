//! Faults in a transport.

use std::sync::Arc;

use busproof::transport::{
    Closed, Delivery, Outgoing, Probe, Sender, Settle, Subscriber, Subscription, SubscriptionSpec,
    Transport, TransportError, Usage, async_trait,
};
use busproof::wire::DeadLetter;
use busproof_conformance::harness::{Description, InputAddress, LaunchError, Plan};
use busproof_conformance::witness::QueueWitness;
use busproof_kit::QueueRig;
use tokio::sync::Mutex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TransportFault {
    /// `subscribe` returns at once, and the subscription is made just after the first send.
    SubscribesLate,
    /// It never finds out whether the broker is there.
    HasNoProbe,
    /// A send that fails is reported as a success.
    SwallowsSendErrors,
    /// Messages are acknowledged as they are fetched.
    AcksOnReceipt,
    /// Acknowledgements are kept in a buffer that nothing flushes.
    NeverAcks,
    /// A message that should be parked is acknowledged.
    DropsInsteadOfParking,
}

/// A rig whose transport has a fault.
pub(crate) struct Faulty<R> {
    pub rig: R,
    pub fault: TransportFault,
}

impl<R: QueueRig> QueueRig for Faulty<R> {
    type Transport = FaultyTransport;

    fn describe(&self) -> Description {
        self.rig.describe()
    }

    fn transport(&self, plan: &Plan) -> Result<FaultyTransport, LaunchError> {
        let inner = Arc::new(self.rig.transport(plan)?);
        Ok(FaultyTransport {
            inner,
            fault: self.fault,
            has_sent: Default::default(),
        })
    }

    fn address(&self, plan: &Plan, channel: &str, group: &str) -> InputAddress {
        self.rig.address(plan, channel, group)
    }

    fn exchanges(&self, plan: &Plan) -> Vec<String> {
        self.rig.exchanges(plan)
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        self.rig.witness(namespace)
    }
}

#[derive(Clone)]
pub(crate) struct FaultyTransport {
    inner: Arc<dyn Transport>,
    fault: TransportFault,
    has_sent: busproof::CancellationToken,
}

const QUEUES: &str = "the transport of a queue rig sends and subscribes";

#[async_trait]
impl Transport for FaultyTransport {
    fn check(&self, usage: &Usage) -> Vec<String> {
        self.inner.check(usage)
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        self.inner.open(usage).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.inner.close().await
    }

    fn sender(&self) -> Option<&dyn Sender> {
        Some(self)
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        self.inner
            .probe()
            .filter(|_| self.fault != TransportFault::HasNoProbe)
    }
}

#[async_trait]
impl Sender for FaultyTransport {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        let sent = self.inner.sender().expect(QUEUES).send(message).await;
        self.has_sent.cancel();
        match self.fault {
            TransportFault::SwallowsSendErrors => Ok(()),
            _ => sent,
        }
    }
}

#[async_trait]
impl Subscriber for FaultyTransport {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        let mut subscription = FaultySubscription {
            transport: self.clone(),
            spec: spec.clone(),
            inner: None,
            unflushed: Arc::default(),
        };
        if self.fault != TransportFault::SubscribesLate {
            subscription.inner().await?;
        }
        Ok(Box::new(subscription))
    }

    fn is_durable(&self) -> bool {
        self.inner.subscriber().expect(QUEUES).is_durable()
    }
}

struct FaultySubscription {
    transport: FaultyTransport,
    spec: SubscriptionSpec,
    inner: Option<Box<dyn Subscription>>,
    unflushed: Arc<Mutex<Vec<Delivery>>>,
}

impl FaultySubscription {
    async fn inner(&mut self) -> Result<&mut Box<dyn Subscription>, TransportError> {
        let inner = match self.inner.take() {
            Some(inner) => inner,
            None => {
                self.transport
                    .inner
                    .subscriber()
                    .expect(QUEUES)
                    .subscribe(&self.spec)
                    .await?
            }
        };
        Ok(self.inner.insert(inner))
    }
}

#[async_trait]
impl Subscription for FaultySubscription {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        let (fault, mut fetched) = (self.transport.fault, Vec::new());
        if fault == TransportFault::SubscribesLate {
            self.transport.has_sent.cancelled().await;
        }
        match self.inner().await {
            Ok(inner) => inner.receive(&mut fetched, limit).await,
            Err(_) => std::future::pending().await,
        }
        for mut inner in fetched {
            if fault == TransportFault::AcksOnReceipt {
                let _ = inner.ack().await;
            }
            let (envelope, revoked) = (inner.envelope.clone(), inner.revoked.clone());
            let settler = FaultySettler {
                inner: Some(inner),
                fault,
                unflushed: self.unflushed.clone(),
            };
            batch.push(Delivery::new(envelope, revoked, settler));
        }
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        self.inner().await?.stop_intake().await
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        match self.inner {
            Some(inner) => inner.close().await,
            None => Ok(Closed::default()),
        }
    }
}

struct FaultySettler {
    inner: Option<Delivery>,
    fault: TransportFault,
    unflushed: Arc<Mutex<Vec<Delivery>>>,
}

#[async_trait]
impl Settle for FaultySettler {
    async fn ack(&mut self) -> Result<(), TransportError> {
        if self.fault == TransportFault::NeverAcks {
            self.unflushed.lock().await.extend(self.inner.take());
        }
        match &mut self.inner {
            Some(inner) => inner.ack().await,
            None => Ok(()),
        }
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        match &mut self.inner {
            Some(inner) if self.fault != TransportFault::DropsInsteadOfParking => {
                inner.park(record).await
            }
            _ => self.ack().await,
        }
    }

    fn release(&mut self) {
        self.inner = None;
    }
}
