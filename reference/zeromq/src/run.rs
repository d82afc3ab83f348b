//! What lasts from one `open` to its `close`.

use std::sync::{Arc, OnceLock};

use busproof::transport::{TransportError, TransportErrorKind, Usage};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::ZeroMqOptions;
use crate::dead_letters::DeadLetters;
use crate::endpoint::Side;
use crate::guard::Budget;
use crate::inbound::Inbox;
use crate::log::Log;
use crate::outbound::Routes;

const CLOSED: &str = "the ZeroMQ transport has been closed";
const DIED: &str = "the ZeroMQ socket loop has died, and only a restart of the bus brings it back";

/// What outlasts a `close`.
pub(crate) struct Lasting {
    pub side: Side,
    pub options: ZeroMqOptions,
    pub dead_letters: DeadLetters,
    pub log: Log,
}

pub(crate) struct Run {
    pub lasting: Arc<Lasting>,
    pub routes: Routes,
    pub inbox: Inbox,
    pub budget: Budget,
    /// Has a token for each send that `close` should wait for.
    pub sends: TaskTracker,
    /// Cancelled once nothing more will be written.
    pub ended: CancellationToken,
    cause_of_end: OnceLock<&'static str>,
}

/// Goes with the socket loop, and so notices its end in any form: even that of its runtime.
pub(crate) struct Deathwatch(pub Arc<Run>);

impl Drop for Deathwatch {
    fn drop(&mut self) {
        self.0.end(DIED);
    }
}

impl Run {
    pub fn new(lasting: Arc<Lasting>, usage: &Usage) -> Self {
        let options = &lasting.options;
        Self {
            routes: Routes::new(lasting.side, usage.dotnet, options),
            inbox: Inbox::new(&usage.subscriptions, options),
            budget: Budget::new(options.codec.limits.frame_bytes),
            sends: TaskTracker::new(),
            ended: CancellationToken::new(),
            cause_of_end: OnceLock::new(),
            lasting,
        }
    }

    pub fn options(&self) -> &ZeroMqOptions {
        &self.lasting.options
    }

    pub fn log(&self) -> &Log {
        &self.lasting.log
    }

    pub fn cause_of_end(&self) -> Option<&'static str> {
        self.cause_of_end.get().copied()
    }

    pub fn ensure_alive(&self) -> Result<(), TransportError> {
        let ended = |cause| Err(TransportError::new(TransportErrorKind::Unreachable, cause));
        self.cause_of_end().map_or(Ok(()), ended)
    }

    /// Fails what is pending, and tells the connections to wind down.
    pub fn close(&self) {
        self.end(CLOSED);
    }

    fn end(&self, cause: &'static str) {
        let pending = self.sends.len();
        if self.cause_of_end.set(cause).is_err() {
            return;
        }
        if cause == DIED {
            self.log().loop_died();
        }
        if pending > 0 {
            self.log().unsent(pending, cause);
        }
        self.ended.cancel();
    }
}
