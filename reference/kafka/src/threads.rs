//! The transport's own threads, and the way to talk to them.
//!
//! Most of librdkafka's calls block, and so does dropping a client. Tokio would wait for its
//! blocking pool at shutdown, whereas nothing waits for these threads.

use std::time::Duration;

use busproof::transport::TransportError;
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;
use tracing::Dispatch;

use crate::failure;

/// Threads that log to one place, and whose end can be awaited.
#[derive(Clone)]
pub struct Crew {
    dispatch: Dispatch,
    tracker: TaskTracker,
}

impl Crew {
    /// One that logs where the calling thread does.
    pub fn here() -> Self {
        Self::new(tracing::dispatcher::get_default(Dispatch::clone))
    }

    /// One that logs to the same place, and ends by itself.
    pub fn another(&self) -> Self {
        Self::new(self.dispatch.clone())
    }

    fn new(dispatch: Dispatch) -> Self {
        let tracker = TaskTracker::new();
        tracker.close();
        Self { dispatch, tracker }
    }

    pub fn spawn(
        &self,
        name: &str,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<(), TransportError> {
        let (dispatch, token) = (self.dispatch.clone(), self.tracker.token());
        let thread = std::thread::Builder::new().name(name.to_owned());
        let spawned = thread.spawn(move || {
            tracing::dispatcher::with_default(&dispatch, work);
            drop(token);
        });
        let failed =
            |error| failure::unreachable(format_args!("could not start a thread: {error}"));
        spawned.map(drop).map_err(failed)
    }

    pub async fn ended(&self) {
        self.tracker.wait().await;
    }
}

/// Where a thread waits for questions, or just to be woken.
pub struct Mailbox<Q> {
    state: Mutex<Mail<Q>>,
    changed: Condvar,
}

struct Mail<Q> {
    asked: Vec<Asked<Q>>,
    rung: bool,
    closed: bool,
}

pub struct Asked<Q> {
    pub question: Q,
    answer: oneshot::Sender<Result<(), TransportError>>,
}

impl<Q> Asked<Q> {
    pub fn answer(self, answer: Result<(), TransportError>) {
        // Whoever asked may have stopped waiting.
        let _ = self.answer.send(answer);
    }
}

impl<Q> Mailbox<Q> {
    pub fn new() -> Self {
        let mail = Mail {
            asked: Vec::new(),
            rung: false,
            closed: false,
        };
        Self {
            state: Mutex::new(mail),
            changed: Condvar::new(),
        }
    }

    pub async fn ask(&self, question: Q) -> Result<(), TransportError> {
        let (answer, answered) = oneshot::channel();
        self.change(|mail| {
            if !mail.closed {
                mail.asked.push(Asked { question, answer });
            }
        });
        answered.await.unwrap_or_else(|_| Err(failure::closed()))
    }

    pub fn ring(&self) {
        self.change(|_| {});
    }

    pub fn close(&self) {
        self.change(|mail| {
            mail.closed = true;
            mail.asked.clear();
        });
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    /// Waits until it is rung or `patience` has passed, and takes all the questions, so that one
    /// exchange with the broker answers them. `None` means that it is closed.
    pub fn collect(&self, patience: Duration) -> Option<Vec<Asked<Q>>> {
        let mut mail = self.state.lock();
        (self.changed).wait_while_for(&mut mail, |mail| !mail.rung, patience);
        mail.rung = false;
        (!mail.closed).then(|| std::mem::take(&mut mail.asked))
    }

    /// Sleeps, unless it is closed.
    pub fn pause(&self, pause: Duration) {
        let mut mail = self.state.lock();
        (self.changed).wait_while_for(&mut mail, |mail| !mail.closed, pause);
    }

    fn change(&self, change: impl FnOnce(&mut Mail<Q>)) {
        let mut mail = self.state.lock();
        change(&mut mail);
        mail.rung = true;
        self.changed.notify_all();
    }
}
