//! One assignment of one partition, and the settling of its deliveries.
//!
//! A delivery settles in the ledger of the assignment that it came from. Once that has ended nobody
//! commits from it, so a late acknowledgement moves nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use busproof::transport::{
    Settle, SubscriptionSpec, TransportError, TransportErrorKind, async_trait,
};
use busproof::wire::{DeadLetter, Envelope, Text};
use http::Extensions;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::ledger::{Ledger, Start, Ticket};
use crate::publisher::{Outlet, Publisher};
use crate::record::Record;
use crate::threads::Mailbox;
use crate::topics::Topic;

/// What all the leases of a subscription share. It holds no client, so it can be dropped anywhere.
pub struct Source {
    pub spec: SubscriptionSpec,
    pub topic: Text,
    /// Wakes the task that receives.
    pub arrivals: Notify,
    /// Wakes the session's thread, and is closed to end it.
    pub bell: Mailbox<()>,
    publisher: Arc<Publisher>,
    dead_letters: Option<Arc<Outlet>>,
}

impl Source {
    pub fn new(
        spec: &SubscriptionSpec,
        topic: &Topic,
        publisher: Arc<Publisher>,
        dead_letters: Option<Arc<Outlet>>,
    ) -> Self {
        Self {
            spec: spec.clone(),
            topic: topic.name.as_str().into(),
            arrivals: Notify::new(),
            bell: Mailbox::new(),
            publisher,
            dead_letters,
        }
    }
}

/// A record that has been read.
pub struct Arrival {
    pub record: Arc<Record>,
    pub envelope: Result<Arc<Envelope>, String>,
    pub extensions: Arc<Extensions>,
    pub is_ordered: bool,
}

pub struct Lease {
    pub partition: i32,
    pub ledger: Mutex<Ledger<Arrival>>,
    pub source: Arc<Source>,
    /// Whether anything has happened since it last had nothing to hand out.
    has_news: AtomicBool,
    has_ended: AtomicBool,
}

impl Lease {
    pub fn new(source: Arc<Source>, partition: i32, start: Start) -> Self {
        Self {
            partition,
            ledger: Mutex::new(Ledger::new(start)),
            source,
            has_news: AtomicBool::new(true),
            has_ended: AtomicBool::new(false),
        }
    }

    /// Makes the inbox look at it again.
    pub fn announce(&self) {
        self.keep_news();
        self.source.arrivals.notify_one();
    }

    pub fn keep_news(&self) {
        self.has_news.store(true, SeqCst);
    }

    pub fn take_news(&self) -> bool {
        self.has_news.load(SeqCst) && self.has_news.swap(false, SeqCst)
    }

    pub fn end(&self) {
        self.has_ended.store(true, SeqCst);
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(SeqCst)
    }

    /// Changes the ledger, and wakes whoever waits for that.
    fn settle<T>(&self, change: impl FnOnce(&mut Ledger<Arrival>) -> T) -> T {
        let mut ledger = self.ledger.lock();
        let (changed, is_leaving) = (change(&mut ledger), ledger.is_leaving());
        drop(ledger);
        match is_leaving {
            true => self.source.bell.ring(),
            false => self.announce(),
        }
        changed
    }
}

pub struct Settler {
    pub lease: Arc<Lease>,
    pub ticket: Ticket,
}

#[async_trait]
impl Settle for Settler {
    fn begin(&mut self) -> bool {
        self.lease.ledger.lock().begin(self.ticket)
    }

    fn rest(&mut self) {
        self.lease.settle(|ledger| ledger.rest(self.ticket));
    }

    async fn ack(&mut self) -> Result<(), TransportError> {
        let Lease {
            source, partition, ..
        } = &*self.lease;
        if self.lease.has_ended() {
            let topic = &*source.topic;
            tracing::warn!(
                topic,
                partition,
                "a record was finished too late to be committed"
            );
        }
        self.lease.settle(|ledger| ledger.finish(self.ticket));
        Ok(())
    }

    async fn park(&mut self, reason: &DeadLetter) -> Result<(), TransportError> {
        let Lease { source, ledger, .. } = &*self.lease;
        let Some(outlet) = &source.dead_letters else {
            let cause = "the subscription has no dead-letter topic";
            return Err(TransportError::new(TransportErrorKind::Invalid, cause));
        };
        let record = (ledger.lock().record(self.ticket)).map(|arrival| arrival.record.clone());
        let Some(record) = record.filter(|_| !self.lease.has_ended()) else {
            let cause = "its partition has been given up";
            return Err(TransportError::new(TransportErrorKind::Interrupted, cause));
        };
        let gained = reason.headers();
        let copy = record.dead_letter(&gained);
        source.publisher.produce(outlet, &copy).await?;
        self.ack().await
    }

    fn release(&mut self) {
        self.lease.settle(|ledger| ledger.release(self.ticket));
    }
}
