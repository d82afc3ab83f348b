//! The way into the bus for transports that are called directly. A server checks a request's head,
//! reads the body, and only then has it admitted, so that a slow sender holds nothing of the bus's.

use std::sync::{Arc, Weak};

use busproof_wire::{Bytes, Envelope, Fault, Headers};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use http::Extensions;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::Handler;
use super::attempt::{Failure, ITEMS_AHEAD, Job, Origin};
use crate::bus::Core;
use crate::{Admission, Operation, OperationKind, log};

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

    /// The operations that it serves.
    pub fn operations(&self) -> Vec<Operation> {
        let core = self.core.upgrade();
        core.map_or_else(Vec::new, |core| {
            core.wiring.links[self.link].usage.served.clone()
        })
    }

    /// The refusal that [`admit`](Self::admit) would give now, if any. It takes no place, and no
    /// drain waits for the request.
    pub fn check_gate(&self) -> Result<(), Fault> {
        let core = self.core.upgrade().ok_or_else(Fault::unavailable)?;
        Admission::check(&core)
    }

    /// The refusal that [`Admitted::route`] would give, if any.
    pub fn check_route(&self, channel: &str, headers: &Headers) -> Result<(), Fault> {
        let core = self.core.upgrade().ok_or_else(Fault::unavailable)?;
        find(&core, self.link, channel, headers).map(drop)
    }

    /// Passes the gate that all transports of the bus share, or yields the retryable refusal. It is
    /// for a request that has arrived whole.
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
        let handler = find(&self.admission.run().core, self.link, channel, headers)?;
        Ok(Routed {
            admitted: self,
            handler,
        })
    }
}

fn find(core: &Core, link: usize, channel: &str, headers: &Headers) -> Result<Arc<Handler>, Fault> {
    let router = core.wiring.links[link].served.get(channel);
    let handler = router.and_then(|router| router.find(headers));
    handler.cloned().ok_or_else(|| {
        tracing::info!(
            event_id = log::REJECTED,
            channel,
            "no handler matches the request"
        );
        Fault::route_not_found()
    })
}

impl Routed {
    /// The operation that was asked for.
    pub fn operation(&self) -> &Operation {
        &self.handler.operation
    }

    /// See [`Usage::custom_serializer`](crate::transport::Usage::custom_serializer).
    pub fn has_custom_serializer(&self) -> bool {
        let Admitted { admission, link } = &self.admitted;
        let links = &admission.run().core.wiring.links;
        links[*link].usage.custom_serializer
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
        if self.operation().kind == OperationKind::Stream {
            return Err(Fault::route_not_found());
        }
        let gone = CancellationToken::new();
        let hang_up = gone.clone().drop_guard();
        // The gate owns the task: it counts as work until it ends, which a stop forces.
        let task = tokio::spawn(async move {
            let message = (Arc::new(envelope), Arc::new(extensions));
            let job = self.job(&message, &gone);
            job.attempt(1).await.map_err(Failure::into_fault)
        });
        let answer = task.await.unwrap_or_else(|_| Err(Fault::handler_failed()));
        hang_up.disarm();
        answer
    }

    /// Runs the handler of a stream, no faster than this is read. It yields the numbered items and
    /// then a completion or a fault. Dropping it tells the handler that its caller has gone.
    pub fn stream(
        self,
        envelope: Envelope,
        extensions: Extensions,
    ) -> BoxStream<'static, Envelope> {
        let id = envelope.correlation_id().cloned();
        if self.operation().kind != OperationKind::Stream {
            return stream::iter([Envelope::reply(id, Err(Fault::route_not_found()))]).boxed();
        }
        let gone = CancellationToken::new();
        let hang_up = gone.clone().drop_guard();
        let ((items, yielded), (end, ended)) = (mpsc::channel(ITEMS_AHEAD), oneshot::channel());
        tokio::spawn(async move {
            let message = (Arc::new(envelope), Arc::new(extensions));
            let job = self.job(&message, &gone);
            let _ = end.send(job.stream(items).await.map_err(Failure::into_fault));
            // A drain also waits for the last items to be read.
            job.unwanted().await;
        });
        let next = move |state: Option<(_, mpsc::Receiver<Bytes>, _, u64)>| {
            let id = id.clone();
            async move {
                let (hang_up, mut yielded, ended, count) = state?;
                if let Some(item) = yielded.recv().await {
                    let item = Envelope::stream_item(id, count, item);
                    return Some((item, Some((hang_up, yielded, ended, count + 1))));
                }
                let ended: oneshot::Receiver<Result<(), Fault>> = ended;
                let outcome = ended.await.unwrap_or_else(|_| Err(Fault::handler_failed()));
                Some((Envelope::stream_end(id, outcome.map(|()| count)), None))
            }
        };
        stream::unfold(Some((hang_up, yielded, ended, 0)), next)
            .fuse()
            .boxed()
    }

    fn job<'j>(
        &'j self,
        (envelope, extensions): &'j (Arc<Envelope>, Arc<Extensions>),
        gone: &'j CancellationToken,
    ) -> Job<'j> {
        Job {
            run: self.admitted.admission.run(),
            link: self.admitted.link,
            handler: &self.handler,
            envelope,
            extensions: Some(extensions),
            origin: Origin::Caller { gone },
        }
    }
}
