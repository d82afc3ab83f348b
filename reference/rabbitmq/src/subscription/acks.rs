//! Which frames settle a channel's deliveries. It does no I/O.

use std::collections::BTreeSet;

/// One `basic.ack`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Ack {
    pub tag: u64,
    /// Whether it also covers every unsettled delivery before it.
    pub multiple: bool,
}

/// The deliveries that the broker regards as unsettled.
#[derive(Default)]
pub(super) struct Acks {
    open: BTreeSet<u64>,
    finished: Vec<u64>,
    settled: usize,
}

impl Acks {
    /// Tags must come in the order of their delivery.
    pub fn deliver(&mut self, tag: u64) {
        self.open.insert(tag);
    }

    /// Notes that a delivery is to be acknowledged.
    pub fn finish(&mut self, tag: u64) {
        if self.open.remove(&tag) {
            self.finished.push(tag);
            self.settled = self.settled.saturating_add(1);
        }
    }

    /// Forgets a delivery. If this returns true, its nack must be sent before any further ack.
    pub fn release(&mut self, tag: u64) -> bool {
        let was_open = self.open.remove(&tag);
        self.settled = self.settled.saturating_add(was_open.into());
        was_open
    }

    /// How many deliveries were ever finished or released.
    pub fn settled(&self) -> usize {
        self.settled
    }

    /// How many finished deliveries wait for [`flush`](Self::flush).
    pub fn finished(&self) -> usize {
        self.finished.len()
    }

    /// The acks for all finished deliveries: one for those before the oldest open delivery, and one
    /// each for those behind it.
    pub fn flush(&mut self) -> impl Iterator<Item = Ack> {
        let oldest_open = self.open.first().copied().unwrap_or(u64::MAX);
        let before = self
            .finished
            .iter()
            .copied()
            .filter(|tag| *tag < oldest_open)
            .max();
        let behind = self
            .finished
            .drain(..)
            .filter(move |tag| *tag > oldest_open);
        let together = before.map(|tag| Ack {
            tag,
            multiple: true,
        });
        together.into_iter().chain(behind.map(|tag| Ack {
            tag,
            multiple: false,
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_run_is_one_frame_and_work_behind_a_slow_message_does_not_wait() {
        let mut acks = Acks::default();
        (1..=6).for_each(|tag| acks.deliver(tag));
        [2, 3, 1, 6, 5].into_iter().for_each(|tag| acks.finish(tag));
        let frames = Vec::from_iter(acks.flush().map(|ack| (ack.tag, ack.multiple)));
        assert_eq!(frames, [(3, true), (6, false), (5, false)]);
        assert_eq!(acks.flush().count(), 0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_broker_removes_exactly_what_was_finished(steps in prop::collection::vec((0..4, 1..20u64), 0..120)) {
            let (mut acks, mut last) = (Acks::default(), 0);
            let [mut unsettled, mut open, mut finished, mut removed] = [(); 4].map(|()| BTreeSet::new());
            for (step, tag) in steps {
                match step {
                    0 => {
                        last += 1;
                        acks.deliver(last);
                        unsettled.insert(last);
                        open.insert(last);
                    }
                    1 => {
                        acks.finish(tag);
                        finished.extend(open.take(&tag));
                    }
                    2 => {
                        prop_assert_eq!(acks.release(tag), open.remove(&tag) && unsettled.remove(&tag));
                    }
                    _ => {
                        for ack in acks.flush() {
                            prop_assert!(unsettled.contains(&ack.tag), "an unknown tag closes the channel");
                            let from = if ack.multiple { 0 } else { ack.tag };
                            removed.extend(unsettled.extract_if(from..=ack.tag, |_| true));
                        }
                        prop_assert_eq!(&removed, &finished);
                    }
                }
            }
        }
    }
}
