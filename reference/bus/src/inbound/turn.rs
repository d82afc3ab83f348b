//! One admitted delivery, from routing to settlement. What it leaves unsettled is released.

use std::sync::Arc;
use std::time::Duration;

use busproof_wire::fault::code;
use busproof_wire::{DeadLetter, DeadLetterCategory, Envelope, Fault, MessageType, header};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::attempt::{Failure, Job, Origin};
use super::retry::{Decision, Failed, Verdict};
use super::{Feed, Handler, request, stream};
use crate::lifecycle::{Run, bounded};
use crate::outbound::ReturnAddress;
use crate::transport::{Audience, Delivery};
use crate::{OperationKind, log};

const DISABLED: &str = "dead-lettering is disabled";

pub(super) struct Turn<'t> {
    run: &'t Run,
    feed: &'t Feed,
    delivery: &'t mut Delivery,
    slots: &'t Arc<Semaphore>,
    /// Its share of the subscription's concurrency, held only while a handler needs it.
    slot: Option<OwnedSemaphorePermit>,
}

impl<'t> Turn<'t> {
    pub fn new(
        run: &'t Run,
        feed: &'t Feed,
        delivery: &'t mut Delivery,
        slots: &'t Arc<Semaphore>,
        slot: OwnedSemaphorePermit,
    ) -> Self {
        Self {
            run,
            feed,
            delivery,
            slots,
            slot: Some(slot),
        }
    }

    pub async fn take(mut self) {
        if !self.delivery.begin() {
            return;
        }
        let envelope = match &self.delivery.envelope {
            Ok(envelope) => envelope.clone(),
            Err(cause) => {
                let cause = cause.clone();
                return self
                    .reject(
                        DeadLetterCategory::Unreadable,
                        code::VALIDATION_FAILED,
                        cause,
                    )
                    .await;
            }
        };
        let (feed, headers) = (self.feed, &envelope.headers);
        match feed.router.find(headers) {
            Some(handler) if handler.operation.kind.awaits_reply() => {
                self.answer(Some(handler), &envelope).await;
            }
            Some(handler) => self.handle(handler, &envelope).await,
            // A replayed dead letter reaches one queue only, so it has no copy next door.
            None if feed.siblings.find(headers).is_some()
                && headers.get(header::DEAD_LETTER_SOURCE).is_none() =>
            {
                tracing::debug!(
                    channel = &*feed.spec.channel,
                    "left a message to another subscription"
                );
                self.ack().await;
            }
            None if envelope.message_type() == Some(MessageType::Request) => {
                self.answer(None, &envelope).await;
            }
            None => {
                let [contract, method, message_type] =
                    [header::CONTRACT, header::METHOD, header::MESSAGE_TYPE]
                        .map(|name| headers.get(name).map_or("", |value| &**value));
                let cause = format!(
                    "no handler takes contract {contract:?}, method {method:?}, type {message_type:?}"
                );
                self.reject(DeadLetterCategory::Unknown, code::ROUTE_NOT_FOUND, cause)
                    .await;
            }
        }
    }

    /// A request is not retried: whatever comes of one attempt is its answer.
    async fn answer(&mut self, handler: Option<&Handler>, request: &Arc<Envelope>) {
        let Some(address) = ReturnAddress::of(request) else {
            let cause = "the request names no reply channel".to_owned();
            return self
                .reject(DeadLetterCategory::Invalid, code::VALIDATION_FAILED, cause)
                .await;
        };
        let answer = match handler {
            Some(handler) if handler.operation.kind == OperationKind::Stream => {
                let gone = self.delivery.revoked.child_token();
                let job = self.job(handler, request, &gone);
                let count = Box::pin(stream::serve(&job, &address, &gone)).await;
                count.map(|count| Envelope::stream_end(address.id(), Ok(count)))
            }
            Some(handler) => {
                let job = self.job(handler, request, &self.delivery.revoked);
                let reply = job.attempt(1).await.map_err(Failure::into_fault);
                reply.map(|reply| Envelope::reply(address.id(), Ok(reply)))
            }
            None => {
                tracing::warn!(
                    event_id = log::REJECTED,
                    channel = &*self.feed.spec.channel,
                    "no handler matches the request"
                );
                Err(Fault::route_not_found())
            }
        };
        self.slot = None;
        // The broker will deliver it again, and a fault now would beat the real answer.
        if answer.is_err() && self.delivery.revoked.is_cancelled() {
            return;
        }
        let answer = answer.unwrap_or_else(|fault| Envelope::reply(address.id(), Err(fault)));
        if request::reply(
            self.run,
            self.feed,
            &address,
            answer,
            &self.delivery.revoked,
        )
        .await
        {
            self.ack().await;
        }
    }

    async fn handle(&mut self, handler: &Handler, envelope: &Arc<Envelope>) {
        let (run, settings) = (self.run, self.run.settings());
        let mut stuck = None;
        for number in 1..=u32::MAX {
            let job = self.job(handler, envelope, &self.delivery.revoked);
            let Err(failure) = job.attempt(number).await else {
                return self.ack().await;
            };
            let failed = Failed {
                settings,
                number,
                disturbed: self.is_disturbed(),
                luck: fastrand::f64(),
            };
            let pause = match failed.decide(failure) {
                Decision::Release => return,
                Decision::Retry(pause) => {
                    tracing::info!(
                        event_id = log::RETRY,
                        channel = &*self.feed.spec.channel,
                        attempt = number,
                        ?pause,
                        "will retry"
                    );
                    pause
                }
                Decision::GiveUp(verdict) if self.feed.spec.dead_letters => {
                    return self.park(verdict).await;
                }
                Decision::GiveUp(verdict) => {
                    stuck.get_or_insert_with(|| run.mark_stuck(self.feed.link));
                    self.cannot_park(&verdict, DISABLED);
                    settings.recovery_interval
                }
            };
            if !self.wait(pause).await {
                return;
            }
            let slot = self.undisturbed(self.slots.clone().acquire_owned()).await;
            let Some(Ok(slot)) = slot else { return };
            self.slot = Some(slot);
            if !self.delivery.begin() {
                return;
            }
        }
    }

    fn job<'j>(
        &'j self,
        handler: &'j Handler,
        envelope: &'j Arc<Envelope>,
        revoked: &'j CancellationToken,
    ) -> Job<'j> {
        Job {
            run: self.run,
            link: self.feed.link,
            handler,
            envelope,
            extensions: self.delivery.extensions.as_ref(),
            origin: Origin::Queue {
                revoked,
                group: match &self.feed.spec.audience {
                    Audience::Group(group) => Some(group),
                    Audience::Replica(_) | Audience::Replies => None,
                },
            },
        }
    }

    async fn ack(&mut self) {
        self.slot = None;
        if !request::acknowledge(self.run, self.feed, self.delivery).await {
            // Releasing it at once would run its handler again at once, and so on.
            let _stuck = self.run.mark_stuck(self.feed.link);
            self.wait(self.run.settings().recovery_interval).await;
        }
    }

    /// Parks a message that no handler has seen.
    async fn reject(&mut self, category: DeadLetterCategory, code: &str, cause: String) {
        self.park(Verdict::new(category, code, cause, 0)).await;
    }

    /// Keeps the message, and the bus unready, for as long as it cannot be parked.
    async fn park(&mut self, verdict: Verdict) {
        self.slot = None;
        let (run, spec) = (self.run, &self.feed.spec);
        let record = DeadLetter {
            source: spec.channel.clone(),
            group: spec.audience.group().cloned(),
            category: verdict.category,
            attempts: verdict.attempts,
            code: verdict.code.as_str().into(),
            reason: verdict.reason.clone(),
        };
        let mut stuck = None;
        while !self.is_disturbed() {
            let Some(obstacle) = self.try_to_park(&record).await else {
                return;
            };
            stuck.get_or_insert_with(|| run.mark_stuck(self.feed.link));
            self.cannot_park(&verdict, &obstacle);
            if !self.wait(run.settings().recovery_interval).await || !self.delivery.begin() {
                return;
            }
        }
    }

    /// What stands in the way, unless the message is parked or the bus has given up on it.
    async fn try_to_park(&mut self, record: &DeadLetter) -> Option<String> {
        if !self.feed.spec.dead_letters {
            return Some(DISABLED.to_owned());
        }
        let deadline = Instant::now() + self.run.settings().send_timeout;
        let parked = bounded(deadline, self.delivery.park(record));
        if let Err(error) = self.run.abandoned.run_until_cancelled(parked).await? {
            return Some(error.to_string());
        }
        tracing::error!(
            event_id = log::DEAD_LETTERED,
            channel = &*record.source,
            category = %record.category,
            attempts = record.attempts,
            reason = record.reason,
            "parked a message"
        );
        None
    }

    fn cannot_park(&self, verdict: &Verdict, obstacle: &str) {
        tracing::error!(
            event_id = log::ERROR_PATH_FAILED,
            channel = &*self.feed.spec.channel,
            category = %verdict.category,
            reason = verdict.reason,
            obstacle,
            "cannot dead-letter a message, which stays in its queue"
        );
    }

    /// Pauses without holding up other messages or a rebalance. False if it was disturbed meanwhile.
    async fn wait(&mut self, pause: Duration) -> bool {
        self.slot = None;
        self.delivery.rest();
        self.undisturbed(tokio::time::sleep(pause)).await.is_some()
    }

    async fn undisturbed<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.run.draining.cancelled() => None,
            () = self.delivery.revoked.cancelled() => None,
            done = wait => Some(done),
        }
    }

    fn is_disturbed(&self) -> bool {
        self.run.is_draining() || self.delivery.revoked.is_cancelled()
    }
}
