//! Request and reply over queues: the reply channels of a run, and the calls that wait on them.

use std::collections::HashMap;
use std::sync::Arc;

use busproof_wire::{Envelope, Text, header, naming, new_id};
use parking_lot::Mutex;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};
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
    pending: Mutex<HashMap<Text, Waiter>>,
}

enum Waiter {
    Call(oneshot::Sender<Arc<Envelope>>),
    Stream(mpsc::Sender<Arc<Envelope>>),
}

/// All the messages with one correlation id, for one end of a stream.
pub(crate) struct Inbox<'r> {
    messages: mpsc::Receiver<Arc<Envelope>>,
    _pending: Pending<'r>,
}

impl Inbox<'_> {
    /// Its reader never waits for anything else, so only a flood comes near this.
    const CAPACITY: usize = 4096;

    /// None if it has overflowed.
    pub async fn next(&mut self) -> Option<Arc<Envelope>> {
        self.messages.recv().await
    }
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

    pub fn channel(&self, link: usize) -> Text {
        self.channels[link].clone()
    }

    pub fn inbox(&self, id: Text) -> Result<Inbox<'_>, Error> {
        let (sender, messages) = mpsc::channel(Inbox::CAPACITY);
        let _pending = self.expect(id, Waiter::Stream(sender))?;
        Ok(Inbox { messages, _pending })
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
            .set(header::REPLY_TO, self.channel(link));
        let id = request
            .envelope
            .correlation_id()
            .cloned()
            .unwrap_or_default();
        // Before the send, since a reply can be quicker than the confirmation.
        let (caller, reply) = oneshot::channel();
        let _pending = self.expect(id, Waiter::Call(caller))?;
        tokio::select! {
            biased;
            Err(error) = sender.send(request) => Err(error.into()),
            reply = reply => reply.map(Arc::unwrap_or_clone).map_err(|_| Error::Cancelled),
        }
    }

    fn expect(&self, id: Text, waiter: Waiter) -> Result<Pending<'_>, Error> {
        let mut pending = self.pending.lock();
        if pending.len() >= MAX_PENDING {
            return Err(Error::TooMany {
                what: "calls that await a reply",
                limit: MAX_PENDING,
            });
        }
        pending.insert(id.clone(), waiter);
        Ok(Pending(self, id))
    }

    /// The first reply to a call wins. Later ones, and those to calls that have ended, are dropped.
    fn deliver(&self, reply: Arc<Envelope>) {
        let id = reply.headers.get(header::CORRELATION_ID).cloned();
        let (id, mut pending) = (id.unwrap_or_default(), self.pending.lock());
        if let Some(Waiter::Stream(inbox)) = pending.get(&id) {
            // Waiting for room would hold up the replies of all other calls.
            if let Err(TrySendError::Full(_)) = inbox.try_send(reply) {
                pending.remove(&id);
            }
        } else if let Some(Waiter::Call(caller)) = pending.remove(&id) {
            drop(caller.send(reply));
        } else {
            tracing::debug!("dropped a reply that nobody awaits");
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
            // The streams that were woken get their turn, however fast their items come.
            tokio::task::coop::consume_budget().await;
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
