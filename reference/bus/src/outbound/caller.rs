use std::sync::Arc;
use std::time::SystemTime;

use busproof_wire::{Bytes, MessageType, header, timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

use super::route::{Route, RouteKey, Routes};
use super::stream::{self, Ending, ItemStream, Queued};
use crate::bus::Core;
use crate::lifecycle::{Run, Work};
use crate::serializer::Payloads;
use crate::transport::{Outgoing, TransportError, TransportErrorKind};
use crate::{CallOptions, Context, Error, OperationKind, log};

/// Sends the operations of one client, which it knows by their place in the client's list. Typed
/// clients wrap it. Cheap to clone.
#[derive(Clone)]
pub struct Caller {
    core: Arc<Core>,
    routes: Routes,
    /// The handler on whose success one-way sends depend.
    handler: Option<Context>,
    options: CallOptions,
}

impl Caller {
    pub(crate) fn new(
        core: &Arc<Core>,
        key: &RouteKey,
        handler: Option<&Context>,
    ) -> Result<Self, Error> {
        let routes = core.wiring.routes.get(key);
        Ok(Self {
            routes: routes
                .ok_or_else(|| Error::NotDeclared(key.to_string()))?
                .clone(),
            core: core.clone(),
            handler: handler.cloned(),
            options: CallOptions::default(),
        })
    }

    /// The same caller, with `options` on top of its own.
    #[must_use]
    pub fn with(&self, options: CallOptions) -> Self {
        let mut caller = self.clone();
        caller.options.add(options);
        caller
    }

    /// Sends a command or an event, and returns once it is confirmed or, in a handler, deferred.
    pub async fn send<P: Serialize + Sync>(
        &self,
        operation: usize,
        payload: &P,
    ) -> Result<(), Error> {
        self.send_keyed(operation, payload, None).await
    }

    pub(crate) async fn send_keyed<P: Serialize + Sync>(
        &self,
        operation: usize,
        payload: &P,
        key: Option<String>,
    ) -> Result<(), Error> {
        let (route, mut message) = self.prepare(operation, None, payload)?;
        if let Some(key) = key {
            message.envelope.headers.set(header::PARTITION_KEY, key);
        }
        let key = message.envelope.headers.get(header::PARTITION_KEY);
        if key.is_some_and(|key| key.trim().is_empty()) {
            return Err(Error::BlankKey);
        }
        self.post(route, message).await
    }

    /// Sends a request, and returns its reply.
    pub async fn request<P: Serialize + Sync, R: DeserializeOwned>(
        &self,
        operation: usize,
        payload: &P,
    ) -> Result<R, Error> {
        let (route, message) = self.prepare(operation, Some(OperationKind::Request), payload)?;
        let reply = self.call(route, message).await?;
        self.payloads(route).read(&reply).map_err(|error| {
            let cause = format!("the reply to `{}` is malformed: {error}", route.operation);
            TransportError::new(TransportErrorKind::Protocol, cause).into()
        })
    }

    /// Asks for a stream. The [timeout](CallOptions::timeout) covers all of it, and it is never
    /// repeated. Whatever goes wrong once it is under way is an error in the stream.
    pub async fn stream<P: Serialize + Sync, T: DeserializeOwned>(
        &self,
        operation: usize,
        payload: &P,
    ) -> Result<ItemStream<T>, Error> {
        let (route, mut request) = self.prepare(operation, Some(OperationKind::Stream), payload)?;
        let deadline = self.await_reply(&mut request);
        let span = tracing::info_span!(
            "anyprotocol stream",
            channel = &*request.channel,
            otel.kind = "producer"
        );
        let (work, link) = (self.admit()?, route.link);
        let (stream, items, end) = ItemStream::new(self.payloads(route).clone());
        // The gate owns the task. It keeps the deadline also while nobody reads.
        let followed = self
            .clone()
            .follow(work, link, request, deadline, items, end);
        tokio::spawn(followed.instrument(span));
        Ok(stream)
    }

    async fn follow(
        self,
        work: Work,
        link: usize,
        mut request: Outgoing,
        deadline: Instant,
        items: mpsc::Sender<Bytes>,
        end: oneshot::Sender<Ending>,
    ) {
        let run = work.run.clone();
        if let Some(streamer) = run.core.wiring.links[link].transport.streamer() {
            let followed = stream::follow(streamer, &request, &items);
            let outcome = self.while_read(&run, deadline, &items, followed).await;
            return drop(end.send((Default::default(), outcome)));
        }
        let mut queued = match Queued::new(&run, link, &mut request.envelope) {
            Ok(queued) => queued,
            Err(error) => return drop(end.send((Default::default(), Err(error)))),
        };
        let followed = queued.follow(&request, &items);
        let outcome = self.while_read(&run, deadline, &items, followed).await;
        let _ = end.send((queued.take_backlog(), outcome));
        drop(items);
        // A stop waits for the cancellation to leave, but not for a server that has yet to begin.
        let _work = (!queued.awaits_notice()).then_some(work);
        let cancelled = async {
            if queued.awaits_notice() {
                let _ = timeout_at(deadline, queued.await_notice()).await;
            }
            queued.cancel().await;
        };
        run.closing.run_until_cancelled(cancelled).await;
    }

    async fn while_read(
        &self,
        run: &Run,
        deadline: Instant,
        items: &mpsc::Sender<Bytes>,
        followed: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        tokio::select! {
            biased;
            () = items.closed() => Err(Error::Cancelled),
            () = tokio::time::sleep_until(deadline) => Err(Error::Timeout),
            outcome = self.unless_cancelled(run, followed) => outcome,
        }
    }

    /// `awaited` is the kind of the operation, or none for a one-way one.
    fn prepare(
        &self,
        index: usize,
        awaited: Option<OperationKind>,
        payload: &impl Serialize,
    ) -> Result<(&Arc<Route>, Outgoing), Error> {
        let fits = |route: &&Arc<Route>| {
            Some(route.operation.kind).filter(|kind| kind.awaits_reply()) == awaited
        };
        let Some(route) = self.routes.get(index).filter(fits) else {
            let kind = match awaited {
                Some(OperationKind::Stream) => "stream",
                Some(_) => "request",
                None => "one-way operation",
            };
            return Err(Error::NotDeclared(format!("{kind} number {index}")));
        };
        let body = self
            .payloads(route)
            .write(payload)
            .map_err(Error::Serialize)?;
        Ok((route, route.message(&self.options.headers, body)))
    }

    fn payloads(&self, route: &Route) -> &Payloads {
        &self.core.wiring.links[route.link].payloads
    }

    async fn post(&self, route: &Arc<Route>, message: Outgoing) -> Result<(), Error> {
        if let Some(handler) = self.handler.as_ref().filter(|_| !self.options.immediate) {
            return handler.0.outbox.defer(route.clone(), message);
        }
        let limit = self
            .options
            .timeout
            .unwrap_or(self.core.wiring.settings.send_timeout);
        let span = tracing::info_span!(
            "anyprotocol event",
            channel = &*message.channel,
            otel.kind = "producer"
        );
        let work = self.admit()?;
        let sent = route.deliver(&self.core, &message, limit);
        self.unless_cancelled(&work.run, sent)
            .instrument(span)
            .await
    }

    /// Gives a message its correlation id and its deadline, which it returns.
    fn await_reply(&self, message: &mut Outgoing) -> Instant {
        let limit = self
            .options
            .timeout
            .unwrap_or(self.core.wiring.settings.request_timeout);
        let deadline = Instant::now() + limit;
        let headers = &mut message.envelope.headers;
        headers.set(
            header::DEADLINE,
            timestamp::format(SystemTime::now() + limit),
        );
        if let Some(id) = headers.get(header::MESSAGE_ID).cloned() {
            headers.set(header::CORRELATION_ID, id);
        }
        deadline
    }

    async fn call(&self, route: &Route, mut message: Outgoing) -> Result<Bytes, Error> {
        let deadline = self.await_reply(&mut message);
        let span = tracing::info_span!(
            "anyprotocol request",
            channel = &*message.channel,
            otel.kind = "producer"
        );
        let work = self.admit()?;
        let answered = timeout_at(deadline, self.attempts(&work.run, route, message, deadline));
        let answered = async { answered.await.unwrap_or(Err(Error::Timeout)) };
        self.unless_cancelled(&work.run, answered)
            .instrument(span)
            .await
    }

    /// Every attempt has the same id and deadline, so that the server can tell a repeat.
    async fn attempts(
        &self,
        run: &Run,
        route: &Route,
        mut message: Outgoing,
        deadline: Instant,
    ) -> Result<Bytes, Error> {
        let settings = run.settings();
        let allowed = if route.operation.idempotent {
            settings.call_attempts
        } else {
            1
        };
        for failures in 1..allowed {
            let limit = self
                .options
                .attempt_timeout
                .map_or(deadline, |limit| Instant::now() + limit);
            let answer = timeout_at(limit, exchange(run, route, &mut message)).await;
            let error = match answer.unwrap_or(Err(Error::Timeout)) {
                Err(error) if error.is_retryable() => error,
                answer => return answer,
            };
            let resume = Instant::now() + settings.pause(failures, fastrand::f64());
            if resume >= deadline {
                return Err(error);
            }
            tracing::info!(event_id = log::RETRY, %error, "will repeat the call");
            tokio::time::sleep_until(resume).await;
        }
        exchange(run, route, &mut message).await
    }

    fn admit(&self) -> Result<Work, Error> {
        let lifecycle = &self.core.lifecycle;
        let work = lifecycle.run().and_then(|run| run.admit_outbound());
        work.ok_or_else(|| Error::NotRunning(lifecycle.state()))
    }

    async fn unless_cancelled<T>(
        &self,
        run: &Run,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let by_caller = self.options.cancellation.as_ref();
        // A call that begins after the forced cancellation is a handler tidying up.
        let by_stop = if run.cancelled.is_cancelled() {
            &run.abandoned
        } else {
            &run.cancelled
        };
        if by_stop.is_cancelled() || by_caller.is_some_and(|token| token.is_cancelled()) {
            return Err(Error::Cancelled);
        }
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = by_stop.cancelled() => Err(Error::Cancelled),
            () = super::cancelled(by_caller) => Err(Error::Cancelled),
        }
    }
}

/// One request and its answer.
async fn exchange(run: &Run, route: &Route, message: &mut Outgoing) -> Result<Bytes, Error> {
    let link = &run.core.wiring.links[route.link];
    let reply = match link.transport.requester() {
        Some(requester) => requester.call(message).await?,
        None => {
            run.replies
                .exchange(route.link, link.sender()?, message)
                .await?
        }
    };
    if let Some(MessageType::StreamItem | MessageType::StreamComplete) = reply.message_type() {
        let cause = format!("`{}` was answered with a stream", route.operation);
        return Err(TransportError::new(TransportErrorKind::Protocol, cause).into());
    }
    Ok(reply.into_answer()?)
}
