//! A message on its way to one connection or several.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::room::Place;

/// It is dropped when the last connection is done with it, for better or worse.
pub(crate) struct Parcel {
    pub channel: Bytes,
    pub frame: Bytes,
    pub progress: Arc<Progress>,
    pub(super) place: Option<Place>,
    receipt: Receipt,
}

/// Who waits for a parcel to be dropped.
pub(super) enum Receipt {
    Sender { _done: oneshot::Sender<()> },
    Closer { _pending: TaskTrackerToken },
}

impl Parcel {
    pub(super) fn new(
        channel: &str,
        frame: Bytes,
        progress: Arc<Progress>,
        place: Option<Place>,
        receipt: Receipt,
    ) -> Self {
        Self {
            // A reply channel is a slice of its request, which must not stay in memory for it.
            channel: Bytes::copy_from_slice(channel.as_bytes()),
            frame,
            progress,
            place,
            receipt,
        }
    }

    /// Its size, unless a sender waits for it, and so sends no more.
    pub(super) fn unawaited_bytes(&self) -> usize {
        match self.receipt {
            Receipt::Sender { .. } => 0,
            Receipt::Closer { .. } => self.frame.len(),
        }
    }
}

/// Decides the race between the connections that write a message and a sender that gives up.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Tally>);

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    withdrawn: bool,
    /// Connections that have written some or all of it, or are doing so at this moment.
    pub begun: usize,
    /// Those that have written all of it.
    pub written: usize,
}

impl Progress {
    /// Whether a connection may begin to write.
    pub fn claim(&self) -> bool {
        let mut tally = self.0.lock();
        tally.begun += usize::from(!tally.withdrawn);
        !tally.withdrawn
    }

    /// The connection wrote none of it after all.
    pub fn unclaim(&self) {
        self.0.lock().begun -= 1;
    }

    pub fn finish(&self) {
        self.0.lock().written += 1;
    }

    pub(super) fn is_begun(&self) -> bool {
        self.0.lock().begun > 0
    }

    pub(super) fn withdraw(&self) -> Tally {
        let mut tally = self.0.lock();
        tally.withdrawn = true;
        *tally
    }
}
