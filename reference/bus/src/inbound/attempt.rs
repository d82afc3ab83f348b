//! One run of one handler, with the sends that it deferred. Every transport's messages pass here.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use busproof_wire::fault::code;
use busproof_wire::{Bytes, Envelope, Fault, header, timestamp};
use futures_util::FutureExt;
use http::Extensions;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;
use tracing::Instrument;

use super::Handler;
use crate::context::Attempt;
use crate::lifecycle::Run;
use crate::outbound::{Flush, FlushError, Outbox};
use crate::serializer::Malformed;
use crate::{Context, HandlerError, Invocation, OperationKind, Settings, log};

/// How many items the handler of a stream may be ahead of their sending.
pub(super) const ITEMS_AHEAD: usize = 8;

/// A message and the handler that is to have it.
pub(super) struct Job<'j> {
    pub run: &'j Run,
    pub link: usize,
    pub handler: &'j Handler,
    pub envelope: &'j Arc<Envelope>,
    pub extensions: Option<&'j Arc<Extensions>>,
    pub origin: Origin<'j>,
}

/// Where a message came from, and the sign that its sender has lost interest.
#[derive(Clone, Copy)]
pub(super) enum Origin<'j> {
    /// A queue, which has taken the message back and will deliver it again.
    Queue {
        revoked: &'j CancellationToken,
        /// The group that shares that queue, if it is shared.
        group: Option<&'j str>,
    },
    /// A caller, who has hung up. Nothing will bring the message again.
    Caller { gone: &'j CancellationToken },
}

/// Why an attempt did not succeed.
#[derive(Debug)]
pub(super) enum Failure {
    /// Raised on purpose, by the handler or a filter.
    Fault(Fault),
    /// The authorizer said no, so the handler did not run.
    Denied,
    /// The body is not the payload, so the handler did not run.
    Malformed { cause: String, hint: String },
    /// Any other error, a panic, or a deferred send that was refused.
    Unexpected(String),
    /// The caller's deadline passed.
    Expired,
    /// A stop, or the loss of the delivery or caller, ended it. That is nothing against the message.
    Interrupted,
}

impl Failure {
    /// What a caller is told. It holds no text that was not meant for callers.
    pub fn into_fault(self) -> Fault {
        match self {
            Self::Fault(fault) if fault.code != code::HANDLER_FAILED => fault,
            Self::Fault(_) | Self::Unexpected(_) => Fault::handler_failed(),
            Self::Denied => Fault::permission_denied(),
            Self::Malformed { hint, .. } => Fault::validation("Body", hint),
            Self::Expired => Fault::deadline_exceeded(),
            Self::Interrupted => Fault::cancelled(),
        }
    }

    fn log(&self) {
        match self {
            Self::Fault(fault) => {
                tracing::info!(event_id = log::FAULTED, %fault, "the handler raised a fault")
            }
            Self::Denied => tracing::warn!(event_id = log::REJECTED, "permission denied"),
            Self::Malformed { cause, hint } => {
                tracing::warn!(event_id = log::REJECTED, "the body {hint}");
                // The parser may quote a value, and a value may be a secret.
                tracing::debug!(cause, "the parser's words");
            }
            Self::Unexpected(cause) => {
                tracing::error!(event_id = log::UNHANDLED_ERROR, cause, "the handler failed")
            }
            Self::Expired => {
                tracing::warn!(event_id = log::TIMED_OUT, "the caller's deadline passed")
            }
            Self::Interrupted => {
                tracing::info!(event_id = log::CANCELLED, "the handler was interrupted")
            }
        }
    }
}

impl Job<'_> {
    /// Makes attempt `number`. Success means that the handler's deferred sends are confirmed too.
    pub async fn attempt(&self, number: u32) -> Result<Bytes, Failure> {
        self.traced(number, None).await
    }

    /// Runs the handler of a stream, which ends when this drops `items`.
    pub async fn stream(&self, items: mpsc::Sender<Bytes>) -> Result<(), Failure> {
        self.traced(1, Some(items.downgrade())).await.map(drop)
    }

    async fn traced(
        &self,
        number: u32,
        items: Option<mpsc::WeakSender<Bytes>>,
    ) -> Result<Bytes, Failure> {
        let operation = &self.handler.operation;
        let (channel, id) = (
            &*operation.channel,
            self.envelope.headers.get(header::MESSAGE_ID),
        );
        // A sender chooses it, and every line in the span repeats it.
        let message_id = id.map(|id| &id[..id.floor_char_boundary(128)]);
        let span = match operation.kind {
            OperationKind::Request => {
                tracing::info_span!("anyprotocol request", channel, %operation, message_id)
            }
            OperationKind::Stream => {
                tracing::info_span!("anyprotocol stream", channel, %operation, message_id)
            }
            _ => {
                tracing::info_span!("anyprotocol event", channel, %operation, message_id, attempt = number)
            }
        };
        let attempt = async {
            tracing::trace!(event_id = log::STARTED, "handling");
            let outcome = self.run_and_flush(number, items).await;
            match &outcome {
                Ok(_) => tracing::debug!(event_id = log::COMPLETED, "handled"),
                Err(failure) => failure.log(),
            }
            outcome
        };
        attempt.instrument(span).await
    }

    async fn run_and_flush(
        &self,
        number: u32,
        items: Option<mpsc::WeakSender<Bytes>>,
    ) -> Result<Bytes, Failure> {
        let deadline = self.deadline();
        if has_passed(deadline) {
            return Err(Failure::Expired);
        }
        let context = Context(Arc::new(Attempt {
            core: self.run.core.clone(),
            link: self.link,
            operation: self.handler.operation.clone(),
            envelope: self.envelope.clone(),
            extensions: self.extensions.cloned(),
            number,
            deadline,
            cancellation: CancellationToken::new(),
            outbox: Outbox::new(),
            items,
        }));
        let ended = tokio::select! {
            biased;
            ended = AssertUnwindSafe(self.call(&context)).catch_unwind() => Some(ended),
            () = self.watch(&context) => None,
        };
        let deferred = context.0.outbox.close();
        let reply = match ended {
            // A handler that blocked its thread can come back long after the stop.
            _ if self.run.abandoned.is_cancelled() => return Err(Failure::Interrupted),
            None => return Err(Failure::Interrupted),
            Some(Err(panic)) => return Err(Failure::Unexpected(log::describe_panic(&*panic))),
            Some(Ok(Err(error))) => return Err(self.classify(error, &context)),
            Some(Ok(Ok(None))) => return Err(Failure::Denied),
            Some(Ok(Ok(Some(reply)))) => reply,
        };
        // A stream that was told to stop may have returned early, and must not pass for whole.
        if let Some(excuse) = context.0.items.as_ref().and_then(|_| self.excuse(&context)) {
            return Err(excuse);
        }
        if !deferred.is_empty() {
            Box::pin(self.flush().send(deferred))
                .await
                .map_err(|error| match error {
                    FlushError::Interrupted => Failure::Interrupted,
                    FlushError::Failed(cause) => Failure::Unexpected(cause),
                })?;
        }
        Ok(reply)
    }

    /// The reply, or none if the sender lacks a permission.
    async fn call(&self, context: &Context) -> Result<Option<Bytes>, HandlerError> {
        if !self.handler.operation.permissions.is_empty() {
            match &self.run.core.wiring.authorizer {
                Some(authorizer) if authorizer.authorize(context).await? => {}
                _ => return Ok(None),
            }
        }
        let invocation = Invocation {
            context: context.clone(),
            body: self.envelope.body.clone(),
        };
        self.handler
            .service
            .clone()
            .oneshot(invocation)
            .await
            .map(Some)
    }

    /// Tells the handler when it is no longer wanted, and completes when it is to be dropped.
    async fn watch(&self, context: &Context) {
        self.until_unwanted(context.deadline()).await;
        context.0.cancellation.cancel();
        self.run.abandoned.cancelled().await;
    }

    /// Completes, with the reason, when nobody wants the work any more.
    pub async fn unwanted(&self) -> Failure {
        self.until_unwanted(self.deadline()).await
    }

    async fn until_unwanted(&self, deadline: Option<SystemTime>) -> Failure {
        let expiry = async {
            let Some(deadline) = deadline else {
                return std::future::pending().await;
            };
            let left = deadline
                .duration_since(SystemTime::now())
                .unwrap_or_default();
            tokio::time::sleep(left.min(Settings::LONGEST)).await;
        };
        tokio::select! {
            () = self.run.cancelled.cancelled() => Failure::Interrupted,
            () = self.origin.lost().cancelled() => Failure::Interrupted,
            () = expiry => Failure::Expired,
        }
    }

    /// Why the work is no longer wanted, if it is not.
    fn excuse(&self, context: &Context) -> Option<Failure> {
        if has_passed(context.deadline()) {
            return Some(Failure::Expired);
        }
        let interrupted = self.run.cancelled.is_cancelled() || self.origin.lost().is_cancelled();
        let unread = context.0.items.is_some() && context.cancellation().is_cancelled();
        (interrupted || unread).then_some(Failure::Interrupted)
    }

    fn classify(&self, error: HandlerError, context: &Context) -> Failure {
        let error = match error.downcast::<Fault>() {
            Ok(fault) => return Failure::Fault(*fault),
            Err(error) => error,
        };
        let cause = log::describe(&*error);
        if let Ok(malformed) = error.downcast::<Malformed>() {
            let hint = malformed.hint;
            return Failure::Malformed { cause, hint };
        }
        let Some(excuse) = self.excuse(context) else {
            return Failure::Unexpected(cause);
        };
        tracing::info!(
            cause,
            "the handler ended with an error after it was cancelled"
        );
        excuse
    }

    /// Only a call that awaits a reply has one.
    pub fn deadline(&self) -> Option<SystemTime> {
        let awaited = self.handler.operation.kind.awaits_reply();
        timestamp::parse(
            self.envelope
                .headers
                .get(header::DEADLINE)
                .filter(|_| awaited)?,
        )
    }

    fn flush(&self) -> Flush<'_> {
        let (revoked, group) = match self.origin {
            Origin::Queue { revoked, group } => (Some(revoked), group),
            Origin::Caller { .. } => (None, None),
        };
        let id = self.envelope.headers.non_blank(header::MESSAGE_ID);
        Flush {
            run: self.run,
            link: self.link,
            revoked: revoked.filter(|_| !self.handler.operation.kind.awaits_reply()),
            lineage: group.zip(id.map(|id| &**id)),
        }
    }
}

impl<'j> Origin<'j> {
    fn lost(self) -> &'j CancellationToken {
        match self {
            Self::Queue { revoked: lost, .. } | Self::Caller { gone: lost } => lost,
        }
    }
}

fn has_passed(deadline: Option<SystemTime>) -> bool {
    deadline.is_some_and(|deadline| deadline <= SystemTime::now())
}
