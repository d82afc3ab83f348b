//! Which of a subscription's deliveries may run: any, except behind another with the same key.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use busproof_wire::Text;

pub(super) struct Lanes<T> {
    ready: VecDeque<T>,
    /// For each key that has an item ready or running, those behind it.
    behind: HashMap<Text, VecDeque<T>>,
    held: usize,
}

impl<T> Lanes<T> {
    pub fn new() -> Self {
        Self {
            ready: VecDeque::new(),
            behind: HashMap::new(),
            held: 0,
        }
    }

    /// How many were pushed and are not yet finished.
    pub fn held(&self) -> usize {
        self.held
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn push(&mut self, key: Option<Text>, item: T) {
        self.held += 1;
        match key.map(|key| self.behind.entry(key)) {
            Some(Entry::Occupied(mut lane)) => return lane.get_mut().push_back(item),
            Some(Entry::Vacant(lane)) => drop(lane.insert(VecDeque::new())),
            None => {}
        }
        self.ready.push_back(item);
    }

    /// The next that may run. Its key stays taken until [`finish`](Self::finish).
    pub fn pop(&mut self) -> Option<T> {
        self.ready.pop_front()
    }

    pub fn finish(&mut self, key: Option<Text>) {
        self.held -= 1;
        if let Some(Entry::Occupied(mut lane)) = key.map(|key| self.behind.entry(key)) {
            match lane.get_mut().pop_front() {
                Some(next) => self.ready.push_back(next),
                None => drop(lane.remove()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn everything_runs_once_and_a_key_in_order_and_alone(
            keys in prop::collection::vec(prop::option::of(0..3u8), 0..40),
            finish_first: Vec<prop::sample::Index>,
        ) {
            let key = |item: usize| keys[item].map(|key| Text::from(key.to_string()));
            let mut lanes = Lanes::new();
            (0..keys.len()).for_each(|item| lanes.push(key(item), item));
            let (mut running, mut done) = (Vec::new(), Vec::new());
            let mut choices = finish_first.iter();
            while lanes.held() > 0 {
                running.extend(std::iter::from_fn(|| lanes.pop()));
                for item in (0..keys.len()).filter(|item| !done.contains(item)) {
                    let waits = (0..item).any(|e| keys[e].is_some() && keys[e] == keys[item] && !done.contains(&e));
                    prop_assert_eq!(running.contains(&item), !waits);
                }
                let item = running.remove(choices.next().map_or(0, |choice| choice.index(running.len())));
                lanes.finish(key(item));
                done.push(item);
            }
            prop_assert_eq!(done.len(), keys.len());
            prop_assert!(lanes.behind.is_empty());
        }
    }
}
