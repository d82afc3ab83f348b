//! A transport that carries nothing, reports each call, and fails or hangs as it is told.

use std::sync::{Arc, OnceLock};

use busproof::State;
use busproof::transport::{
    Assurance, Closed, Delivery, Probe, Subscriber, Subscription, SubscriptionSpec, Transport,
    TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof_conformance::harness::{Report, Reporter};
use busproof_conformance::spec::{Readiness, StubCall, StubSpec};
use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Clone)]
pub(crate) struct Stub {
    name: String,
    behaviour: Arc<Mutex<StubSpec>>,
    /// The state of its bus, once that is built.
    state: Arc<OnceLock<watch::Receiver<State>>>,
    reporter: Reporter,
}

impl Stub {
    pub fn new(
        name: &str,
        behaviour: StubSpec,
        state: Arc<OnceLock<watch::Receiver<State>>>,
        reporter: Reporter,
    ) -> Self {
        let (name, behaviour) = (name.to_owned(), Arc::new(Mutex::new(behaviour)));
        Self {
            name,
            behaviour,
            state,
            reporter,
        }
    }

    pub fn behave(&self, behaviour: StubSpec) {
        *self.behaviour.lock() = behaviour;
    }

    async fn answer(&self, call: StubCall) -> Result<(), TransportError> {
        if call != StubCall::Probe {
            let state = self
                .state
                .get()
                .map_or(State::Created, |state| *state.borrow());
            let (transport, state) = (self.name.clone(), state.to_string());
            self.reporter.report(Report::StubCalled {
                transport,
                call,
                state,
            });
        }
        let behaviour = self.behaviour.lock().clone();
        if behaviour.hangs.contains(&call) {
            std::future::pending::<()>().await;
        }
        if behaviour.fails.contains(&call) {
            let cause = format!("stub {} fails to {call}", self.name);
            return Err(TransportError::new(TransportErrorKind::Invalid, cause));
        }
        Ok(())
    }
}

#[async_trait]
impl Transport for Stub {
    async fn open(&self, _: &Usage) -> Result<(), TransportError> {
        self.answer(StubCall::Open).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.answer(StubCall::Close).await
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        (self.behaviour.lock().readiness != Readiness::NotAssessed).then_some(self)
    }
}

#[async_trait]
impl Probe for Stub {
    async fn check(&self) -> Result<Assurance, TransportError> {
        self.answer(StubCall::Probe).await?;
        match self.behaviour.lock().readiness {
            Readiness::Ready => Ok(Assurance::Ready),
            Readiness::Unknown | Readiness::NotAssessed => Ok(Assurance::Unknown),
            Readiness::NotReady => Err(TransportError::new(
                TransportErrorKind::Unreachable,
                "as told",
            )),
        }
    }
}

#[async_trait]
impl Subscriber for Stub {
    async fn subscribe(
        &self,
        _: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        self.answer(StubCall::Subscribe).await?;
        Ok(Box::new(self.clone()))
    }

    fn is_durable(&self) -> bool {
        true
    }
}

#[async_trait]
impl Subscription for Stub {
    async fn receive(&mut self, _: &mut Vec<Delivery>, _: usize) {
        std::future::pending().await
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        self.answer(StubCall::StopIntake).await
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        self.answer(StubCall::Unsubscribe)
            .await
            .map(|()| Closed::default())
    }
}
