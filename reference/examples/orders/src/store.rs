//! Stands in for a database.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;

/// Values by id, in memory. When it is full, it forgets the id that it has had longest.
pub struct Store<T> {
    capacity: usize,
    contents: Mutex<(HashMap<String, T>, VecDeque<String>)>,
}

impl<T: Clone> Store<T> {
    pub fn new(capacity: usize) -> Self {
        let contents = Mutex::default();
        Self { capacity, contents }
    }

    pub fn get(&self, id: &str) -> Option<T> {
        let (values, _) = &*self.contents.lock();
        values.get(id).cloned()
    }

    pub fn put(&self, id: String, value: T) {
        let (values, oldest_first) = &mut *self.contents.lock();
        if values.insert(id.clone(), value).is_none() {
            oldest_first.push_back(id);
        }
        if let Some(oldest) = oldest_first.pop_front_if(|_| values.len() > self.capacity) {
            values.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_id_pushes_out_the_oldest() {
        let store = Store::new(2);
        let contents = || ["a", "b", "c"].map(|id| store.get(id));
        for (id, value) in [("a", 1), ("b", 2), ("b", 3)] {
            store.put(id.into(), value);
        }
        assert_eq!(contents(), [Some(1), Some(3), None]);
        store.put("c".into(), 4);
        assert_eq!(contents(), [None, Some(3), Some(4)]);
    }
}
