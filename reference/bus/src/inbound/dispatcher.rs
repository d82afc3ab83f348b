//! The way into the bus for transports that are called directly. Its three stages let a server
//! turn a request away before it reads the body.

use std::sync::{Arc, Weak};

use busproof_wire::{Bytes, Envelope, Fault, Headers};
use http::Extensions;
use tokio_util::sync::CancellationToken;

use super::Handler;
use super::attempt::{Failure, Job, Origin};
use crate::bus::Core;
use crate::{Admission, Operation, log};

/// A [`Server`](crate::transport::Server)'s handle to its bus.
#[derive(Clone)]
pub struct Dispatcher {
    core: Weak<Core>,
    link: usize,
}

/// A request that has passed the gate. A drain waits until it is dropped or answered.
pub struct Admitted {
    admission: Admission,
    link: usize,
}

/// An admitted request whose handler is known.
pub struct Routed {
    admitted: Admitted,
    handler: Arc<Handler>,
}

impl Dispatcher {
    pub(crate) fn new(core: &Arc<Core>, link: usize) -> Self {
        let core = Arc::downgrade(core);
        Self { core, link }
    }

    /// Passes the gate that all transports of the bus share, or yields the retryable refusal.
    pub fn admit(&self) -> Result<Admitted, Fault> {
        let core = self.core.upgrade().ok_or_else(Fault::unavailable)?;
        Ok(Admitted {
            admission: Admission::new(&core)?,
            link: self.link,
        })
    }
}

impl Admitted {
    /// Finds the handler on `channel` that fits the headers.
    pub fn route(self, channel: &str, headers: &Headers) -> Result<Routed, Fault> {
        let served = &self.admission.run().core.wiring.links[self.link].served;
        let Some(handler) = served
            .get(channel)
            .and_then(|router| router.find(headers))
            .cloned()
        else {
            tracing::info!(
                event_id = log::REJECTED,
                channel,
                "no handler matches the request"
            );
            return Err(Fault::route_not_found());
        };
        Ok(Routed {
            admitted: self,
            handler,
        })
    }
}

impl Routed {
    /// The operation that was asked for.
    pub fn operation(&self) -> &Operation {
        &self.handler.operation
    }

    /// Completes when a stop will wait no longer. A server that is still reading the request should
    /// then answer [`Fault::unavailable`].
    pub async fn cancelled(&self) {
        self.admitted.admission.cancelled().await;
    }

    /// Runs the handler once, and returns its reply, which is empty for a one-way message.
    ///
    /// The handler runs in a task of its own. Dropping this future, as servers do when the client
    /// hangs up, only tells it so.
    pub async fn dispatch(
        self,
        envelope: Envelope,
        extensions: Extensions,
    ) -> Result<Bytes, Fault> {
        let gone = CancellationToken::new();
        let hang_up = gone.clone().drop_guard();
        // The gate owns the task: it counts as work until it ends, which a stop forces.
        let task = tokio::spawn(async move {
            let Self { admitted, handler } = &self;
            let job = Job {
                run: admitted.admission.run(),
                link: admitted.link,
                handler,
                envelope: &Arc::new(envelope),
                extensions: Some(&Arc::new(extensions)),
                origin: Origin::Caller { gone: &gone },
            };
            job.attempt(1).await.map_err(Failure::into_fault)
        });
        let answer = task.await.unwrap_or_else(|_| Err(Fault::handler_failed()));
        hang_up.disarm();
        answer
    }
}
