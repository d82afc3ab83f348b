//! The prefixes that one SUB has asked for.

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::MAX_CHANNEL_BYTES;
use crate::guard::Hangup;

const MAX_TOPICS: usize = 1024;

/// A set, as in libzmq, whose SUB counts repeats itself and cancels only with the last.
#[derive(Default)]
pub(crate) struct Topics(Mutex<HashSet<Box<[u8]>>>);

impl Topics {
    pub fn add(&self, topic: &[u8]) -> Result<(), Hangup> {
        let mut topics = self.0.lock();
        // A longer one matches no channel.
        if topic.len() <= MAX_CHANNEL_BYTES {
            topics.insert(topic.into());
        }
        match topics.len() > MAX_TOPICS {
            true => Err(Hangup::violation(format_args!(
                "it made over {MAX_TOPICS} subscriptions"
            ))),
            false => Ok(()),
        }
    }

    pub fn remove(&self, topic: &[u8]) {
        self.0.lock().remove(topic);
    }

    pub(super) fn matches(&self, channel: &[u8]) -> bool {
        self.0.lock().iter().any(|topic| channel.starts_with(topic))
    }
}
