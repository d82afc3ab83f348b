//! Plays one scenario against one harness, and records what happens. It decides nothing.

mod act;
mod child_runner;
mod evidence;
mod plan;
mod raw;
mod sockets;
mod stage;
mod stand_in;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use busproof_fixtures::{Broker, FaultProxy};
use busproof_spec::{Action, Scenario, Step};
use futures_util::future::join_all;
use tokio::runtime::Runtime;
use tokio::time::{Instant, timeout_at};

use self::stage::Stage;
pub(crate) use self::stage::secret;
use crate::Program;
use crate::harness::{Description, Harness};
use crate::history::{Event, History, Recorder};
use crate::judge::{Check, Facts, lost_messages};

/// The pause between two looks at something that can only be polled.
const PACE: Duration = Duration::from_millis(15);

/// Everything that one run of one scenario needs.
pub(crate) struct Job {
    pub scenario: Arc<Scenario>,
    pub harness: Arc<dyn Harness>,
    pub description: Description,
    pub broker: Option<Arc<Broker>>,
    pub runner: Option<Program>,
    /// How long to wait for what must happen, where the scenario sets no bound.
    pub patience: Duration,
}

/// Why a scenario cannot go on: the [`Event`] that says so.
type Abort = Box<Event>;

fn rig(cause: impl std::fmt::Display) -> Abort {
    Box::new(Event::RigBroke(cause.to_string()))
}

/// Runs the job on a thread and runtime of its own, so that a subject which blocks or panics
/// there takes nothing else with it.
pub(crate) fn execute(job: Job) -> History {
    let recorder = Recorder::new();
    recorder.record(Event::Subject(job.description.clone()));
    let (heartbeat, heartbeats) = mpsc::channel();
    let margin = job.patience;
    let thread = std::thread::Builder::new()
        .name(job.scenario.id.clone())
        .spawn({
            let recorder = recorder.clone();
            move || {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()?;
                let links = runtime.block_on(Execution::new(&job, recorder, heartbeat).run());
                std::thread::Builder::new().spawn(|| linger(runtime, links))?;
                std::io::Result::Ok(())
            }
        });
    let mut allowed = margin;
    let last_word = loop {
        match heartbeats.recv_timeout(allowed + margin) {
            Ok(next) => allowed = next,
            Err(RecvTimeoutError::Timeout) => {
                break Some(Event::SubjectBroke("blocked the suite's thread".to_owned()));
            }
            Err(RecvTimeoutError::Disconnected) => match thread.map(|thread| thread.join()) {
                Ok(Ok(Ok(()))) => break None,
                Ok(Ok(Err(error))) | Err(error) => break Some(*rig(error)),
                Ok(Err(_)) => break Some(*rig("the suite panicked")),
            },
        }
    };
    if let Some(event) = last_word {
        recorder.record(event);
    }
    recorder.read(<[_]>::to_vec)
}

/// Lets the clients of removed nodes reach the broker once more, now that no verdict depends on it.
fn linger(runtime: Runtime, links: Vec<FaultProxy>) {
    const LAST_CALLS: Duration = Duration::from_secs(2);
    if !links.is_empty() {
        runtime.block_on(async move {
            join_all(links.iter().map(FaultProxy::restore)).await;
            tokio::time::sleep(LAST_CALLS).await;
        });
    }
    runtime.shutdown_background();
}

struct Execution<'j> {
    job: &'j Job,
    recorder: Recorder,
    facts: Facts<'j>,
    stage: Stage<'j>,
    /// Tells the watching thread how long the next stretch of work may take.
    heartbeat: mpsc::Sender<Duration>,
}

impl<'j> Execution<'j> {
    fn new(job: &'j Job, recorder: Recorder, heartbeat: mpsc::Sender<Duration>) -> Self {
        Self {
            job,
            facts: Facts::new(&job.scenario),
            stage: Stage::new(job, recorder.clone()),
            recorder,
            heartbeat,
        }
    }

    /// Returns the links that should outlast it.
    async fn run(mut self) -> Vec<FaultProxy> {
        let played = self.play().await.unwrap_or_else(|abort| {
            self.recorder.record(*abort);
            false
        });
        self.allow(self.job.patience);
        let mut ended = self.stage.remove_nodes().await;
        if played && ended.is_ok() {
            ended = self.audit().await;
        }
        self.allow(self.job.patience);
        if let Err(abort) = ended.and(self.stage.clean_up().await) {
            self.recorder.record(*abort);
        }
        self.stage.into_needed_links()
    }

    /// Whether every step was met.
    async fn play(&mut self) -> Result<bool, Abort> {
        let scenario = &self.job.scenario;
        self.stage.set_up().await?;
        for node in scenario.nodes.keys() {
            self.allow(self.job.patience);
            self.stage.launch(node).await?;
        }
        for (index, step) in scenario.steps.iter().enumerate() {
            self.allow(self.job.patience * 2);
            self.recorder.record(Event::StepBegan(index));
            self.catch_up();
            self.stage.act(&step.action, &self.facts).await?;
            if !self.await_step(step).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn await_step(&mut self, step: &Step) -> Result<bool, Abort> {
        let window = step.throughout.unwrap_or_default().0;
        let limit = step
            .within
            .map_or(self.job.patience + window, |bound| bound.0);
        let deadline = self.allow(limit);
        let mut next_look = Instant::now();
        loop {
            // Answering handlers costs nothing, and so needs no pace.
            if Instant::now() >= next_look || matches!(step.action, Action::HandleAll(_)) {
                self.look(&step.action, deadline).await?;
                next_look = Instant::now() + PACE;
            }
            let (overdue, mut met) = (Instant::now() >= deadline, false);
            let ended = self.recorder.record_if(|history, now_ms| {
                self.facts.catch_up(history);
                let check = self.facts.check(now_ms);
                met = matches!(check, Check::Met);
                (overdue || !matches!(check, Check::Waiting(_))).then_some(Event::StepEnded)
            });
            if ended {
                return Ok(met);
            }
            let _ = timeout_at(next_look.min(deadline), self.recorder.changed()).await;
        }
    }

    /// Gathers fresh evidence for a step whose subject announces nothing by itself.
    async fn look(&mut self, action: &Action, deadline: Instant) -> Result<(), Abort> {
        let Action::Health(health) = action else {
            self.catch_up();
            return self.stage.gather(action, &self.facts).await;
        };
        self.stage
            .tell(&health.node, crate::harness::Command::Probe)?;
        while self.catch_up().current.awaiting_probe {
            if timeout_at(deadline, self.recorder.changed()).await.is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Searches the queues until every confirmed message is accounted for. A broker takes a
    /// moment to notice that a consumer is gone and to give its messages back.
    async fn audit(&mut self) -> Result<(), Abort> {
        self.recorder.record(Event::Audit);
        let deadline = self.allow(self.job.patience);
        while self.stage.take_everything().await?
            && lost_messages(self.catch_up()).is_some()
            && Instant::now() < deadline
        {
            tokio::time::sleep(PACE).await;
        }
        Ok(())
    }

    fn catch_up(&mut self) -> &Facts<'j> {
        self.recorder.read(|history| self.facts.catch_up(history));
        &self.facts
    }

    fn allow(&self, time: Duration) -> Instant {
        // The watcher is gone only if it has given up on this thread already.
        let _ = self.heartbeat.send(time + self.job.patience);
        Instant::now() + time
    }
}
