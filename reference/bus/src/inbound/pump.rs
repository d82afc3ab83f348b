//! The task that reads one subscription, and owns a task for each delivery that it admits.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinError, JoinSet};
use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::lanes::Lanes;
use super::turn::Turn;
use super::{Feed, request};
use crate::lifecycle::{Run, bounded};
use crate::log;
use crate::transport::{Delivery, Subscription, TransportError};

/// What a pump hands back when the bus closes.
pub(crate) struct Pumped {
    pub subscription: Box<dyn Subscription>,
    /// How the request for no more messages went.
    pub intake: Result<(), TransportError>,
}

struct Pump {
    run: Arc<Run>,
    feed: Arc<Feed>,
    lanes: Lanes<Delivery>,
    /// Each returns its delivery, settled or not, so that releases happen here and in order.
    tasks: JoinSet<Delivery>,
    slots: Arc<Semaphore>,
    batch: Vec<Delivery>,
}

pub(crate) async fn pump(
    run: Arc<Run>,
    feed: Arc<Feed>,
    mut subscription: Box<dyn Subscription>,
    taking_in: TaskTrackerToken,
) -> Pumped {
    let mut pump = Pump {
        lanes: Lanes::new(),
        tasks: JoinSet::new(),
        slots: Arc::new(Semaphore::new(
            feed.concurrency.min(feed.spec.prefetch) as usize
        )),
        batch: Vec::new(),
        run: run.clone(),
        feed: feed.clone(),
    };
    let _deaf = run.listen(feed.link, pump.serve(&mut *subscription)).await;
    run.draining.cancelled().await;
    // Releasing before this would only fetch the same messages again.
    let deadline = Instant::now() + run.settings().close_timeout / 4;
    let intake = bounded(deadline, subscription.stop_intake()).await;
    drop(taking_in);
    pump.drain(&mut *subscription, intake.is_ok()).await;
    Pumped {
        subscription,
        intake,
    }
}

impl Pump {
    async fn serve(&mut self, subscription: &mut dyn Subscription) {
        let run = self.run.clone();
        let mut draining = std::pin::pin!(run.draining.cancelled());
        loop {
            let room = (self.feed.spec.prefetch as usize).saturating_sub(self.lanes.held());
            tokio::select! {
                biased;
                () = &mut draining => return,
                Some(ended) = self.tasks.join_next() => self.collect(ended),
                Ok(slot) = self.slots.clone().acquire_owned(), if self.lanes.has_ready() => {
                    if !self.begin(slot) {
                        return;
                    }
                }
                () = subscription.receive(&mut self.batch, room), if room > 0 => self.queue_batch(),
            }
        }
    }

    /// False if the gate has closed.
    fn begin(&mut self, slot: OwnedSemaphorePermit) -> bool {
        let Some(work) = self.run.admit_inbound() else {
            return false;
        };
        if let Some(mut delivery) = self.lanes.pop() {
            let (feed, slots) = (self.feed.clone(), self.slots.clone());
            self.tasks.spawn(async move {
                let turn = Turn::new(&work.run, &feed, &mut delivery, &slots, slot);
                if let Err(panic) = AssertUnwindSafe(turn.take()).catch_unwind().await {
                    let cause = log::describe_panic(&*panic);
                    tracing::error!(
                        event_id = log::ERROR_PATH_FAILED,
                        cause,
                        "a settlement broke"
                    );
                    // It is about to be released, and would break in the same way at once.
                    let pause = tokio::time::sleep(work.run.settings().recovery_interval);
                    work.run.draining.run_until_cancelled(pause).await;
                }
                delivery
            });
        }
        true
    }

    fn queue_batch(&mut self) {
        for delivery in self.batch.drain(..) {
            self.lanes.push(delivery.key.clone(), delivery);
        }
    }

    /// An error is a task that was aborted while the bus closed; its delivery went with it.
    fn collect(&mut self, ended: Result<Delivery, JoinError>) {
        if let Ok(delivery) = ended {
            self.finish(delivery);
        }
    }

    fn finish(&mut self, mut delivery: Delivery) {
        delivery.release();
        self.lanes.finish(delivery.key.take());
    }

    /// Turns away all that is not running, as it comes, until the bus closes.
    async fn drain(&mut self, subscription: &mut dyn Subscription, intake_stopped: bool) {
        /// An aborted task ends at once, unless it blocks its thread.
        const LAST_TASKS: Duration = Duration::from_millis(50);
        const BATCH: usize = 1 << 16;
        let run = self.run.clone();
        let mut closing = false;
        while !closing {
            tokio::select! {
                biased;
                Some(ended) = self.tasks.join_next() => self.collect(ended),
                () = std::future::ready(()), if self.lanes.has_ready() => {}
                () = subscription.receive(&mut self.batch, BATCH), if intake_stopped => {
                    self.queue_batch();
                    closing = run.closing.is_cancelled();
                }
                () = run.closing.cancelled() => closing = true,
            }
            self.turn_away().await;
        }
        self.tasks.abort_all();
        while let Ok(Some(ended)) = tokio::time::timeout(LAST_TASKS, self.tasks.join_next()).await {
            self.collect(ended);
        }
        self.turn_away().await;
    }

    async fn turn_away(&mut self) {
        let transport = self.run.core.wiring.links[self.feed.link].transport.clone();
        let durable = transport
            .subscriber()
            .is_some_and(|subscriber| subscriber.is_durable());
        while let Some(mut delivery) = self.lanes.pop() {
            if !durable {
                request::refuse(&self.run, &self.feed, &mut delivery).await;
            }
            self.finish(delivery);
        }
    }
}
