//! Faults in a transport.

use std::collections::BTreeMap;
use std::sync::Arc;

use busproof::transport::{
    Audience, Closed, Delivery, Intent, Outgoing, Probe, Sender, Settle, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof::wire::naming::REPLY_PREFIX;
use busproof::wire::{DeadLetter, Envelope, MessageType, Text, header};
use busproof_conformance::harness::{Description, InputAddress, LaunchError, Plan};
use busproof_conformance::witness::QueueWitness;
use busproof_kit::QueueRig;
use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TransportFault {
    /// `subscribe` returns at once, and the subscription is made just after the first send.
    SubscribesLate,
    /// It never finds out whether the broker is there.
    HasNoProbe,
    /// Its probe has a client of its own, and knows nothing of the subscriptions.
    ProbesOnlyTheBroker,
    /// A send that fails is reported as a success.
    SwallowsSendErrors,
    /// Messages are acknowledged as they are fetched.
    AcksOnReceipt,
    /// Acknowledgements are kept in a buffer that nothing flushes.
    NeverAcks,
    /// A message that should be parked is acknowledged.
    DropsInsteadOfParking,
    /// An acknowledgement also settles everything that was fetched before its message.
    AcksCumulatively,
    /// Deliveries lose their ordering key.
    ForgetsKeys,
    /// Header values lose the spaces around them.
    TrimsHeaders,
    /// Every failed send is said to have gone nowhere.
    CallsEveryFailureRefused,
    /// All callers read one reply channel as competing consumers.
    CallersCompeteForReplies,
    /// Any reply is taken for the answer to the latest request.
    IgnoresCorrelation,
    /// It does not learn that a handler is running.
    OverlooksHandlers,
    /// It takes the pause between two attempts for a running handler.
    OverlooksPauses,
    /// A fault reaches the reader of a stream as its completion.
    CompletesFailedStreams,
    /// The server of a stream is never told to wait.
    GrantsEndlessCredit,
    /// The server of a stream is never told to stop.
    DropsCancellations,
    /// The reader of a stream does not learn how many items were sent.
    IgnoresCounts,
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
        let apart = self.fault == TransportFault::ProbesOnlyTheBroker;
        Ok(FaultyTransport {
            inner,
            prober: apart
                .then(|| self.rig.transport(plan))
                .transpose()?
                .map(|t| Arc::new(t) as _),
            fault: self.fault,
            has_sent: Default::default(),
            latest_call: Arc::default(),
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
    prober: Option<Arc<dyn Transport>>,
    fault: TransportFault,
    has_sent: busproof::CancellationToken,
    latest_call: Arc<Mutex<Text>>,
}

const QUEUES: &str = "the transport of a queue rig sends and subscribes";

#[async_trait]
impl Transport for FaultyTransport {
    fn check(&self, usage: &Usage) -> Vec<String> {
        self.inner.check(usage)
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        if let Some(prober) = &self.prober {
            prober.open(&Usage::new(usage.application.clone())).await?;
        }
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
        self.prober
            .as_ref()
            .unwrap_or(&self.inner)
            .probe()
            .filter(|_| self.fault != TransportFault::HasNoProbe)
    }
}

#[async_trait]
impl Sender for FaultyTransport {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        if message.intent == Intent::Request {
            *self.latest_call.lock() = message
                .envelope
                .correlation_id()
                .cloned()
                .unwrap_or_default();
        }
        let sent = self.inner.sender().expect(QUEUES).send(message).await;
        self.has_sent.cancel();
        match self.fault {
            TransportFault::SwallowsSendErrors => Ok(()),
            TransportFault::CallsEveryFailureRefused => {
                sent.map_err(|error| TransportError::new(TransportErrorKind::Unreachable, error))
            }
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
            unsettled: Arc::default(),
            fetched: 0,
        };
        if self.fault == TransportFault::CallersCompeteForReplies
            && spec.audience == Audience::Replies
        {
            subscription.spec.audience = Audience::Group("callers".into());
        }
        if self.fault != TransportFault::SubscribesLate {
            subscription.inner().await?;
        }
        Ok(Box::new(subscription))
    }

    fn is_durable(&self) -> bool {
        self.inner.subscriber().expect(QUEUES).is_durable()
    }

    fn reply_channel(&self, usage: &Usage) -> Option<Text> {
        match self.fault {
            TransportFault::CallersCompeteForReplies => Some(format!("{REPLY_PREFIX}all").into()),
            _ => self.inner.subscriber().expect(QUEUES).reply_channel(usage),
        }
    }
}

struct FaultySubscription {
    transport: FaultyTransport,
    spec: SubscriptionSpec,
    inner: Option<Box<dyn Subscription>>,
    unsettled: Unsettled,
    fetched: u64,
}

/// The real deliveries, by the order in which they were fetched.
type Unsettled = Arc<Mutex<BTreeMap<u64, Delivery>>>;

impl FaultySubscription {
    fn garble(&self, envelope: Arc<Envelope>) -> Arc<Envelope> {
        let mut garbled = Envelope::clone(&envelope);
        match self.transport.fault {
            TransportFault::TrimsHeaders => {
                let trimmed = envelope
                    .headers
                    .iter()
                    .map(|(name, value)| (name.clone(), Text::from(value.trim())));
                garbled.headers = trimmed.collect();
            }
            TransportFault::IgnoresCorrelation if self.spec.audience == Audience::Replies => {
                let latest = self.transport.latest_call.lock().clone();
                garbled.headers.set(header::CORRELATION_ID, latest);
            }
            TransportFault::CompletesFailedStreams if envelope.is_last_answer() => {
                garbled
                    .headers
                    .set(header::MESSAGE_TYPE, MessageType::StreamComplete);
            }
            TransportFault::GrantsEndlessCredit => {
                garbled
                    .headers
                    .set(header::STREAM_CREDIT, u64::MAX.to_string());
                garbled.headers.remove(header::STREAM_CREDIT_BYTES);
            }
            TransportFault::DropsCancellations => {
                drop(garbled.headers.remove(header::STREAM_CANCEL))
            }
            TransportFault::IgnoresCounts => drop(garbled.headers.remove(header::STREAM_COUNT)),
            _ => {}
        }
        Arc::new(garbled)
    }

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
            self.fetched += 1;
            let settler = FaultySettler {
                number: self.fetched,
                fault,
                unsettled: self.unsettled.clone(),
            };
            let envelope = inner.envelope.clone().map(|envelope| self.garble(envelope));
            let mut delivery = Delivery::new(envelope, inner.revoked.clone(), settler);
            delivery.key = inner
                .key
                .clone()
                .filter(|_| fault != TransportFault::ForgetsKeys);
            batch.push(delivery);
            self.unsettled.lock().insert(self.fetched, inner);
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
    number: u64,
    fault: TransportFault,
    unsettled: Unsettled,
}

impl FaultySettler {
    fn take(&self, number: u64) -> Option<Delivery> {
        self.unsettled.lock().remove(&number)
    }
}

#[async_trait]
impl Settle for FaultySettler {
    fn begin(&mut self) -> bool {
        let mut unsettled = self.unsettled.lock();
        match (self.fault, unsettled.get_mut(&self.number)) {
            (TransportFault::OverlooksHandlers | TransportFault::AcksOnReceipt, _) | (_, None) => {
                true
            }
            (_, Some(inner)) => inner.begin(),
        }
    }

    fn rest(&mut self) {
        if self.fault != TransportFault::OverlooksPauses {
            self.unsettled
                .lock()
                .entry(self.number)
                .and_modify(Delivery::rest);
        }
    }

    async fn ack(&mut self) -> Result<(), TransportError> {
        let first = match self.fault {
            TransportFault::NeverAcks => return Ok(()),
            TransportFault::AcksCumulatively => 0,
            _ => self.number,
        };
        for mut inner in (first..=self.number).filter_map(|number| self.take(number)) {
            inner.ack().await?;
        }
        Ok(())
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        match self.take(self.number) {
            Some(mut inner) if self.fault == TransportFault::DropsInsteadOfParking => {
                inner.ack().await
            }
            Some(mut inner) => inner.park(record).await,
            None => Ok(()),
        }
    }

    fn release(&mut self) {
        self.take(self.number);
    }
}
