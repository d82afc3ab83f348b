//! The records of one partition, for one assignment: which may go out, and how far to commit.

use std::collections::{BTreeMap, BTreeSet};

/// A record's place in the order of arrival. Offsets can go back, as when a log is truncated.
pub type Ticket = u64;

/// Where reading begins.
#[derive(Clone, Copy)]
pub enum Start {
    At(i64),
    /// At the earliest record.
    Beginning,
    /// At offset zero, whatever the broker has as committed.
    Anew,
}

impl Start {
    pub fn offset(self) -> Option<i64> {
        match self {
            Self::At(offset) => Some(offset),
            Self::Beginning => None,
            Self::Anew => Some(0),
        }
    }
}

impl From<Option<i64>> for Start {
    fn from(offset: Option<i64>) -> Self {
        offset.map_or(Self::Beginning, Self::At)
    }
}

pub struct Ledger<R> {
    /// All that have been read and are not finished.
    open: BTreeMap<Ticket, Entry<R>>,
    /// Those of them that the bus does not hold.
    waiting: BTreeSet<Ticket>,
    next_ticket: Ticket,
    /// The offset after all that has been read.
    end: Option<i64>,
    committed: Option<i64>,
    furthest_begun: Option<Ticket>,
    is_leaving: bool,
}

struct Entry<R> {
    record: R,
    offset: i64,
    /// Whether it has the partition to itself.
    is_ordered: bool,
    work: Work,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    /// It is not with the bus, or the bus has put it aside.
    Idle,
    /// The bus is about to begin.
    Due,
    Running,
}

impl<R> Ledger<R> {
    pub fn new(start: Start) -> Self {
        Self {
            open: BTreeMap::new(),
            waiting: BTreeSet::new(),
            next_ticket: 0,
            end: start.offset(),
            committed: match start {
                // It differs from every position, so the first commit mends it.
                Start::Anew => Some(-1),
                _ => start.offset(),
            },
            furthest_begun: None,
            is_leaving: false,
        }
    }

    /// Whether to read another record. At most one is read that cannot go out at once.
    pub fn wants_more(&self) -> bool {
        let last = self.open.last_key_value();
        !self.is_leaving && self.waiting.is_empty() && last.is_none_or(|(_, e)| !e.is_ordered)
    }

    pub fn push(&mut self, record: R, offset: i64, is_ordered: bool) {
        let entry = Entry {
            record,
            offset,
            is_ordered,
            work: Work::Idle,
        };
        self.open.insert(self.next_ticket, entry);
        self.waiting.insert(self.next_ticket);
        self.next_ticket += 1;
        self.committed.get_or_insert(offset);
        self.end = Some(offset.saturating_add(1));
    }

    /// Notes that everything before `offset` has been read, though not all of it was pushed.
    pub fn pass(&mut self, offset: i64) {
        self.end = self.end.max(Some(offset));
    }

    /// The next record for the bus.
    pub fn hand_out(&mut self) -> Option<(Ticket, &R)> {
        let ticket = *self.waiting.first().filter(|_| !self.is_leaving)?;
        let is_first = self.open.keys().next() == Some(&ticket);
        let entry = self.open.get_mut(&ticket)?;
        if entry.is_ordered && !is_first {
            return None;
        }
        self.waiting.remove(&ticket);
        entry.work = Work::Due;
        Some((ticket, &entry.record))
    }

    pub fn record(&self, ticket: Ticket) -> Option<&R> {
        self.open.get(&ticket).map(|entry| &entry.record)
    }

    /// Whether work on it may start.
    pub fn begin(&mut self, ticket: Ticket) -> bool {
        let may = !self.is_leaving || self.holds_back_later_work(ticket);
        if may {
            self.mark(ticket, Work::Running);
            self.furthest_begun = self.furthest_begun.max(Some(ticket));
        }
        may
    }

    pub fn rest(&mut self, ticket: Ticket) {
        self.mark(ticket, Work::Idle);
    }

    pub fn release(&mut self, ticket: Ticket) {
        if self.mark(ticket, Work::Idle) {
            self.waiting.insert(ticket);
        }
    }

    pub fn finish(&mut self, ticket: Ticket) -> Option<R> {
        self.open.remove(&ticket).map(|entry| entry.record)
    }

    /// The partition is asked for: nothing more goes out.
    pub fn leave(&mut self) {
        self.is_leaving = true;
    }

    pub fn is_leaving(&self) -> bool {
        self.is_leaving
    }

    /// Whether giving the partition up now would repeat work.
    pub fn is_busy(&self) -> bool {
        self.open.iter().any(|(ticket, entry)| match entry.work {
            Work::Running => true,
            Work::Due => self.holds_back_later_work(*ticket),
            Work::Idle => false,
        })
    }

    /// The offset at which another reader would have to go on.
    pub fn position(&self) -> Option<i64> {
        let unfinished = self.open.values().next().map(|entry| entry.offset);
        unfinished.or(self.end)
    }

    /// The offset of the next record to read.
    pub fn end(&self) -> Option<i64> {
        self.end
    }

    /// The position, if the broker does not have it yet.
    pub fn uncommitted(&self) -> Option<i64> {
        self.position().filter(|at| Some(*at) != self.committed)
    }

    pub fn confirm(&mut self, offset: i64) {
        self.committed = Some(offset);
    }

    /// The commit cannot pass it, so a later record that has begun would be handled twice.
    fn holds_back_later_work(&self, ticket: Ticket) -> bool {
        Some(ticket) < self.furthest_begun
    }

    fn mark(&mut self, ticket: Ticket, work: Work) -> bool {
        let entry = self.open.get_mut(&ticket);
        entry.map(|entry| entry.work = work).is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A ledger with these offsets out with the bus, as unordered records.
    fn with_out(offsets: &[i64]) -> Ledger<i64> {
        let mut ledger = Ledger::new(Start::Beginning);
        for &offset in offsets {
            ledger.push(offset, offset, false);
            assert_eq!(ledger.hand_out().map(|(_, record)| *record), Some(offset));
        }
        ledger
    }

    #[test]
    fn the_commit_stays_at_unfinished_work_and_then_passes_a_marker() {
        let mut ledger = with_out(&[4, 5]);
        ledger.pass(7);
        ledger.finish(1);
        assert_eq!(ledger.uncommitted(), None);
        ledger.finish(0);
        assert_eq!(ledger.uncommitted(), Some(7));
        ledger.confirm(7);
        assert_eq!(ledger.uncommitted(), None);
    }

    #[test]
    fn a_truncated_log_takes_the_commit_back() {
        let mut ledger = with_out(&[90, 3]);
        ledger.finish(0);
        assert_eq!(ledger.uncommitted(), Some(3));
    }

    #[test]
    fn a_revocation_waits_for_running_work_and_what_is_before_it() {
        let mut ledger = with_out(&[0, 1, 2]);
        assert!(ledger.begin(1));
        ledger.leave();
        assert!(!ledger.begin(2));
        ledger.finish(1);
        assert!(ledger.is_busy());
        assert!(ledger.begin(0));
        ledger.finish(0);
        assert!(!ledger.is_busy());
        assert_eq!(ledger.uncommitted(), Some(2));
    }

    #[test]
    fn a_revocation_does_not_wait_for_a_backoff() {
        let mut ledger = with_out(&[0]);
        assert!(ledger.begin(0));
        ledger.rest(0);
        ledger.leave();
        assert!(!ledger.is_busy() && !ledger.begin(0));
        ledger.release(0);
        assert!(ledger.hand_out().is_none());
    }

    #[derive(Clone, Debug)]
    enum Step {
        Take,
        Finish(usize),
        Release(usize),
    }

    fn steps() -> impl Strategy<Value = Vec<Step>> {
        let step = prop_oneof![
            3 => Just(Step::Take),
            2 => any::<usize>().prop_map(Step::Finish),
            1 => any::<usize>().prop_map(Step::Release),
        ];
        prop::collection::vec(step, 0..200)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn order_holds_and_the_position_is_the_first_unfinished_record(
            ordered in prop::collection::vec(any::<bool>(), 1..30),
            steps in steps(),
        ) {
            // Offsets have gaps, as in a compacted topic.
            let offset = |record: usize| 2 * record as i64;
            let mut ledger = Ledger::new(Start::At(0));
            let mut out: Vec<(Ticket, usize)> = Vec::new();
            let (mut read, mut done) = (0, vec![false; ordered.len()]);
            let wind_down = [Step::Take, Step::Finish(0)].into_iter().cycle();
            for step in steps.into_iter().chain(wind_down.take(4 * ordered.len())) {
                match step {
                    Step::Take => {
                        if ledger.wants_more() && read < ordered.len() {
                            ledger.push(read, offset(read), ordered[read]);
                            read += 1;
                        }
                        if let Some((ticket, &record)) = ledger.hand_out() {
                            let is_free = |r: &usize| !done[*r] && out.iter().all(|(_, o)| o != r);
                            prop_assert_eq!((0..read).find(is_free), Some(record));
                            prop_assert!(out.iter().all(|&(_, other)| !ordered[other]));
                            prop_assert!(!ordered[record] || done[..record].iter().all(|d| *d));
                            out.push((ticket, record));
                        }
                    }
                    Step::Finish(which) if !out.is_empty() => {
                        let (ticket, record) = out.remove(which % out.len());
                        prop_assert_eq!(ledger.finish(ticket), Some(record));
                        done[record] = true;
                    }
                    Step::Release(which) if !out.is_empty() => {
                        ledger.release(out.remove(which % out.len()).0);
                    }
                    _ => {}
                }
                let unfinished = (0..read).find(|record| !done[*record]).map(offset);
                let end = read.checked_sub(1).map_or(0, |last| offset(last) + 1);
                prop_assert_eq!(ledger.position(), Some(unfinished.unwrap_or(end)));
            }
            prop_assert!(done.iter().all(|done| *done));
        }
    }
}
