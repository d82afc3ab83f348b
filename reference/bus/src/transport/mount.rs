use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use busproof_wire::Fault;

use super::{
    Admitted, Assurance, Dispatcher, Probe, Server, TransportError, TransportErrorKind, async_trait,
};
use crate::Operation;

/// The [`Server`] and [`Probe`] of a transport whose routes the application mounts in a server of
/// its own. It is not ready until then. Clones are one and the same.
#[derive(Clone, Default)]
pub struct Mount(Arc<Shared>);

#[derive(Default)]
struct Shared {
    attached: OnceLock<(Dispatcher, Vec<Operation>)>,
    mounted: AtomicBool,
}

impl Mount {
    /// Records that the routes were handed out.
    pub fn mark_mounted(&self) {
        self.0.mounted.store(true, Ordering::Release);
    }

    /// Its dispatcher, if [`Dispatcher::check_gate`] refuses nothing. Without a bus the gate is
    /// closed.
    pub fn check_gate(&self) -> Result<&Dispatcher, Fault> {
        let dispatcher = self.dispatcher().ok_or_else(Fault::unavailable)?;
        dispatcher.check_gate().map(|()| dispatcher)
    }

    /// See [`Dispatcher::admit`]. Without a bus the gate is closed.
    pub fn admit(&self) -> Result<Admitted, Fault> {
        self.dispatcher().ok_or_else(Fault::unavailable)?.admit()
    }

    /// The way into its bus, once that is built.
    pub fn dispatcher(&self) -> Option<&Dispatcher> {
        self.0.attached.get().map(|(dispatcher, _)| dispatcher)
    }

    /// What it serves, once its bus is built.
    pub fn operations(&self) -> &[Operation] {
        self.0.attached.get().map_or(&[], |(_, served)| served)
    }

    /// Its complaint for [`Transport::check`](super::Transport::check), if it has one.
    pub fn problem(&self) -> Option<String> {
        let taken = self.dispatcher();
        taken.map(|_| "this server already belongs to a bus".to_owned())
    }
}

impl Server for Mount {
    fn attach(&self, dispatcher: Dispatcher) {
        let operations = dispatcher.operations();
        self.0.attached.get_or_init(|| (dispatcher, operations));
    }
}

#[async_trait]
impl Probe for Mount {
    async fn check(&self) -> Result<Assurance, TransportError> {
        if self.0.mounted.load(Ordering::Acquire) {
            return Ok(Assurance::Ready);
        }
        let cause = "its routes were never mounted; see its `router`";
        Err(TransportError::new(TransportErrorKind::Invalid, cause))
    }
}
