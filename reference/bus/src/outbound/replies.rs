//! Request and reply over queues: the reply channels of a run, and the calls that wait on them.

use std::collections::HashMap;
use std::sync::Arc;

use busproof_wire::{Envelope, Text, header, naming, new_id};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::Error;
use crate::bus::Link;
use crate::inbound::Pumped;
use crate::lifecycle::{Run, bounded};
use crate::transport::{Audience, Outgoing, Sender, Subscription, SubscriptionSpec};

const MAX_PENDING: usize = 100_000;
const PREFETCH: u32 = 256;

pub(crate) struct Replies {
    /// One for each link.
    channels: Vec<Text>,
    pending: Mutex<HashMap<Text, oneshot::Sender<Arc<Envelope>>>>,
}

/// Takes a call out of the table however it ends.
struct Pending<'r>(&'r Replies, Text);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.0.pending.lock().remove(&self.1);
    }
}

impl Replies {
    pub fn new(links: &[Link]) -> Self {
        let channel = |link: &Link| {
            let subscriber = link.transport.subscriber();
            let lasting = subscriber.and_then(|subscriber| subscriber.reply_channel(&link.usage));
            lasting.unwrap_or_else(|| format!("{}{}", naming::REPLY_PREFIX, new_id()).into())
        };
        Self {
            channels: links.iter().map(channel).collect(),
            pending: Mutex::default(),
        }
    }

    pub fn spec(&self, link: usize) -> SubscriptionSpec {
        SubscriptionSpec::new(self.channels[link].clone(), Audience::Replies, PREFETCH)
    }

    pub fn pending(&self) -> usize {
        self.pending.lock().len()
    }

    pub(super) async fn exchange(
        &self,
        link: usize,
        sender: &dyn Sender,
        request: &mut Outgoing,
    ) -> Result<Envelope, Error> {
        request
            .envelope
            .headers
            .set(header::REPLY_TO, self.channels[link].clone());
        let id = request
            .envelope
            .correlation_id()
            .cloned()
            .unwrap_or_default();
        // Before the send, since a reply can be quicker than the confirmation.
        let (_pending, reply) = self.expect(id)?;
        tokio::select! {
            biased;
            Err(error) = sender.send(request) => Err(error.into()),
            reply = reply => reply.map(Arc::unwrap_or_clone).map_err(|_| Error::Cancelled),
        }
    }

    fn expect(&self, id: Text) -> Result<(Pending<'_>, oneshot::Receiver<Arc<Envelope>>), Error> {
        let mut pending = self.pending.lock();
        if pending.len() >= MAX_PENDING {
            return Err(Error::TooMany {
                what: "calls that await a reply",
                limit: MAX_PENDING,
            });
        }
        let (sender, receiver) = oneshot::channel();
        pending.insert(id.clone(), sender);
        Ok((Pending(self, id), receiver))
    }

    /// The first reply to a call wins. Later ones, and those to calls that have ended, are dropped.
    fn deliver(&self, reply: Arc<Envelope>) {
        let id = reply.headers.get(header::CORRELATION_ID);
        match id.and_then(|id| self.pending.lock().remove(id)) {
            Some(caller) => drop(caller.send(reply)),
            None => tracing::debug!("dropped a reply that nobody awaits"),
        }
    }
}

/// Reads replies right through the drain, since admitted work may still be calling.
pub(crate) async fn pump_replies(
    run: Arc<Run>,
    link: usize,
    mut subscription: Box<dyn Subscription>,
) -> Pumped {
    let mut batch = Vec::new();
    let read = async {
        loop {
            subscription.receive(&mut batch, PREFETCH as usize).await;
            for delivery in &mut batch {
                match std::mem::replace(&mut delivery.envelope, Err(String::new())) {
                    Ok(reply) => run.replies.deliver(reply),
                    Err(cause) => tracing::warn!(cause, "dropped an unreadable reply"),
                }
            }
            let deadline = Instant::now() + run.settings().send_timeout;
            for mut delivery in batch.drain(..) {
                // A reply that comes again finds nobody waiting, so a failure here is harmless.
                let _ = bounded(deadline, delivery.ack()).await;
            }
        }
    };
    let _deaf = run
        .listen(link, run.closing.run_until_cancelled(read))
        .await;
    run.closing.cancelled().await;
    Pumped {
        subscription,
        intake: Ok(()),
    }
}
