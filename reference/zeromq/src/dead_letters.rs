//! Parked messages, for lack of a broker to keep them.

use std::collections::VecDeque;

use busproof::wire::{DeadLetter, Envelope};
use parking_lot::Mutex;

use crate::ZeroMqOptions;
use crate::log::Log;
use crate::room::weight;

#[derive(Default)]
pub(crate) struct DeadLetters(Mutex<Store>);

#[derive(Default)]
struct Store {
    letters: VecDeque<(Envelope, usize)>,
    bytes: usize,
    discarded: u64,
}

impl DeadLetters {
    /// It cannot fail, or a poison message would leave the bus unready. The newest always stays.
    pub fn park(
        &self,
        message: &Envelope,
        record: &DeadLetter,
        options: &ZeroMqOptions,
        log: &Log,
    ) {
        log.parked(&record.source, &record.reason);
        let mut letter = message.clone();
        letter.headers.retain(DeadLetter::keeps);
        letter.headers.extend(record.headers());
        // The headers that it lost are still in the frame that it shares.
        let bytes = weight(message).max(weight(&letter));
        let mut store = self.0.lock();
        let discarded_before = store.discarded;
        while (store.letters.len() >= options.dead_letter_capacity
            || store.bytes + bytes > options.dead_letter_bytes)
            && let Some((_, freed)) = store.letters.pop_front()
        {
            store.bytes -= freed;
            store.discarded += 1;
        }
        store.bytes += bytes;
        store.letters.push_back((letter, bytes));
        let discarded = store.discarded;
        drop(store);
        if discarded > discarded_before {
            log.evicted(discarded);
        }
    }

    pub fn take(&self) -> Vec<Envelope> {
        let mut store = self.0.lock();
        store.bytes = 0;
        store.letters.drain(..).map(|(letter, _)| letter).collect()
    }

    pub fn discarded(&self) -> u64 {
        self.0.lock().discarded
    }
}
