//! The messages of one subscription, from their arrival until they are settled.

use std::collections::VecDeque;
use std::sync::Arc;

use busproof::transport::Audience;
use busproof::wire::Envelope;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::is_request;
use crate::ZeroMqOptions;
use crate::room::{Place, Room};

pub(super) struct Queue {
    pub audience: Audience,
    room: Room,
    state: Mutex<State>,
    filled: Notify,
    /// From then on it holds only requests, for the bus to turn away.
    stopped: CancellationToken,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Item>,
    numbered: u64,
    /// Messages that were fetched, and are neither settled nor released.
    held: u64,
    dropped: u64,
    claimed: bool,
    closed: bool,
}

pub(super) struct Item {
    pub envelope: Arc<Envelope>,
    number: u64,
    _place: Place,
}

impl Queue {
    pub fn new(audience: Audience, options: &ZeroMqOptions) -> Arc<Self> {
        Arc::new(Self {
            audience,
            room: Room::new(options.subscription_capacity, options.queue_bytes),
            state: Mutex::default(),
            filled: Notify::new(),
            stopped: CancellationToken::new(),
        })
    }

    /// False if it has a subscriber already.
    pub fn claim(&self) -> bool {
        !std::mem::replace(&mut self.state.lock().claimed, true)
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    /// Waits for room, unless intake has stopped. False if the message is not taken.
    pub async fn offer(&self, envelope: &Arc<Envelope>, bytes: usize) -> bool {
        let place = tokio::select! {
            biased;
            place = self.room.reserve(bytes) => Some(place),
            () = self.stopped.cancelled() => None,
        };
        let mut state = self.state.lock();
        let unwanted = self.stopped.is_cancelled() && !is_request(envelope);
        state.dropped += u64::from(unwanted);
        let Some(place) = place.filter(|_| !unwanted && !state.closed) else {
            return false;
        };
        state.numbered += 1;
        let item = Item {
            envelope: envelope.clone(),
            number: state.numbered,
            _place: place,
        };
        state.waiting.push_back(item);
        drop(state);
        self.filled.notify_one();
        true
    }

    pub async fn fetch(&self, limit: usize) -> Vec<Item> {
        loop {
            {
                let mut state = self.state.lock();
                let count = limit.min(state.waiting.len());
                if count > 0 {
                    state.held += count as u64;
                    return state.waiting.drain(..count).collect();
                }
            }
            self.filled.notified().await;
        }
    }

    pub fn settle(&self, _: Item) {
        self.state.lock().held -= 1;
    }

    pub fn release(&self, item: Item) {
        let mut state = self.state.lock();
        state.held -= 1;
        if self.stopped.is_cancelled() {
            state.dropped += 1;
        } else {
            let place = state
                .waiting
                .partition_point(|other| other.number < item.number);
            state.waiting.insert(place, item);
            self.filled.notify_one();
        }
    }

    pub fn stop_intake(&self) {
        let mut state = self.state.lock();
        self.stopped.cancel();
        let before = state.waiting.len();
        state.waiting.retain(|item| is_request(&item.envelope));
        state.dropped += (before - state.waiting.len()) as u64;
    }

    /// Returns the requests that nobody has seen, and how many other messages are lost.
    pub fn close(&self) -> (VecDeque<Item>, u64) {
        self.stop_intake();
        let mut state = self.state.lock();
        state.closed = true;
        (
            std::mem::take(&mut state.waiting),
            state.dropped + state.held,
        )
    }
}
