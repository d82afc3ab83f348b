use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use busproof_wire::{Envelope, MessageType, Text};
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use super::MemoryLimits;
use crate::transport::{TransportError, TransportErrorKind};

/// One group's queue on one channel, with its dead letters. Cheap to clone.
#[derive(Clone)]
pub struct MemoryQueue(Arc<Shared>);

struct Shared {
    group: Option<Text>,
    /// Whether it takes messages: a subscriber has joined it at some time.
    bound: AtomicBool,
    state: Mutex<State>,
    /// A permit for each message that it has room for.
    room: Semaphore,
    changed: Notify,
    dead_letter_capacity: usize,
}

/// Messages are filed by their number, so that a released one regains its place.
#[derive(Default)]
struct State {
    numbered: u64,
    waiting: BTreeMap<u64, Arc<Envelope>>,
    /// With the member that holds each.
    delivered: BTreeMap<u64, (u64, Arc<Envelope>)>,
    dead_letters: Vec<Envelope>,
    members: usize,
    /// The members that have stopped their intake.
    stopped: usize,
}

/// Room for one message, which is given back if it is not filled.
pub(super) struct Place<'q>(&'q MemoryQueue, SemaphorePermit<'q>);

impl Place<'_> {
    pub fn fill(self, envelope: Arc<Envelope>) {
        self.1.forget();
        self.0.change(|state| {
            state.numbered += 1;
            state.waiting.insert(state.numbered, envelope);
        });
    }
}

impl MemoryQueue {
    /// How many messages wait for a subscriber to fetch them.
    pub fn waiting(&self) -> usize {
        self.0.state.lock().waiting.len()
    }

    /// Removes and returns those messages, oldest first.
    pub fn take_waiting(&self) -> Vec<Envelope> {
        let taken = std::mem::take(&mut self.0.state.lock().waiting);
        self.0.room.add_permits(taken.len());
        taken.into_values().map(Arc::unwrap_or_clone).collect()
    }

    /// How many subscribers share it.
    pub fn members(&self) -> usize {
        self.0.state.lock().members
    }

    /// Removes and returns its dead letters, oldest first.
    pub fn take_dead_letters(&self) -> Vec<Envelope> {
        std::mem::take(&mut self.0.state.lock().dead_letters)
    }

    /// Adds a message for this group alone, as to replay a dead letter. It waits for room.
    pub async fn push(&self, envelope: Envelope) {
        if let Some(place) = self.reserve().await {
            place.fill(Arc::new(envelope));
        }
    }

    pub(super) fn new(group: Option<Text>, limits: MemoryLimits) -> Self {
        Self(Arc::new(Shared {
            group,
            bound: AtomicBool::new(false),
            state: Mutex::default(),
            room: Semaphore::new(limits.queue_capacity as usize),
            changed: Notify::new(),
            dead_letter_capacity: limits.dead_letter_capacity as usize,
        }))
    }

    pub(super) fn group(&self) -> Option<&Text> {
        self.0.group.as_ref()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn is_bound(&self) -> bool {
        self.0.bound.load(Ordering::Acquire)
    }

    /// None if the queue was a subscriber's own, and has gone with it.
    pub(super) async fn reserve(&self) -> Option<Place<'_>> {
        Some(Place(self, self.0.room.acquire().await.ok()?))
    }

    pub(super) fn join(&self) {
        self.0.state.lock().members += 1;
        self.0.bound.store(true, Ordering::Release);
    }

    pub(super) fn stop_intake(&self) {
        self.change(|state| state.stopped += 1);
    }

    /// Takes back what `member` holds. Returns how many messages nobody is left to handle.
    pub(super) fn leave(&self, member: u64, stopped: bool) -> u64 {
        if self.group().is_none() {
            self.0.room.close();
        }
        self.change(|state| {
            let held = state
                .delivered
                .extract_if(.., |_, (holder, _)| *holder == member);
            state
                .waiting
                .extend(held.map(|(number, (_, envelope))| (number, envelope)));
            state.members -= 1;
            state.stopped -= usize::from(stopped);
            if state.members == 0 {
                state.waiting.len() as u64
            } else {
                0
            }
        })
    }

    /// Waits for messages, and hands up to `limit` of them to `member`.
    ///
    /// A member that has stopped its intake gets only requests that no other member will take,
    /// so that their callers are told and do not wait in vain.
    pub(super) async fn fetch(
        &self,
        member: u64,
        stopped: bool,
        limit: usize,
    ) -> Vec<(u64, Arc<Envelope>)> {
        let is_request = |envelope: &Envelope| {
            envelope.message_type() == Some(MessageType::Request)
                && envelope.reply_channel().is_some()
        };
        loop {
            let changed = self.0.changed.notified();
            {
                let state = &mut *self.0.state.lock();
                let limit = if stopped && state.stopped < state.members {
                    0
                } else {
                    limit
                };
                let wanted = state
                    .waiting
                    .extract_if(.., |_, envelope| !stopped || is_request(envelope));
                let fetched: Vec<_> = wanted.take(limit).collect();
                if !fetched.is_empty() {
                    let held = fetched
                        .iter()
                        .map(|(number, envelope)| (*number, (member, envelope.clone())));
                    state.delivered.extend(held);
                    return fetched;
                }
            }
            changed.await;
        }
    }

    pub(super) fn remove(&self, member: u64, number: u64) -> Result<(), TransportError> {
        take_back(&mut self.0.state.lock(), member, number).ok_or_else(|| {
            TransportError::new(
                TransportErrorKind::Interrupted,
                "the subscription has closed",
            )
        })?;
        self.0.room.add_permits(1);
        Ok(())
    }

    pub(super) fn release(&self, member: u64, number: u64) {
        self.change(|state| {
            let envelope = take_back(state, member, number);
            state
                .waiting
                .extend(envelope.map(|envelope| (number, envelope)));
        });
    }

    pub(super) fn add_dead_letter(&self, letter: Envelope) -> Result<(), TransportError> {
        let (letters, capacity) = (
            &mut self.0.state.lock().dead_letters,
            self.0.dead_letter_capacity,
        );
        if letters.len() >= capacity {
            let cause = format!("the queue holds its limit of {capacity} dead letters");
            return Err(TransportError::new(TransportErrorKind::Rejected, cause));
        }
        letters.push(letter);
        Ok(())
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.0.state.lock());
        self.0.changed.notify_waiters();
        outcome
    }
}

/// None if the member has left, and the message has gone back or on to another.
fn take_back(state: &mut State, member: u64, number: u64) -> Option<Arc<Envelope>> {
    let held = state
        .delivered
        .get(&number)
        .is_some_and(|(holder, _)| *holder == member);
    held.then(|| state.delivered.remove(&number))?
        .map(|(_, envelope)| envelope)
}
