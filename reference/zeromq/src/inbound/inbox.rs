//! The subscriptions' queues, by channel.

use std::collections::HashMap;
use std::sync::Arc;

use busproof::transport::SubscriptionSpec;
use busproof::wire::Text;
use busproof::wire::naming::{REPLY_PREFIX, STREAM_PREFIX, is_reply_channel};
use parking_lot::RwLock;
use tokio::sync::Notify;

use super::queue::Queue;
use crate::ZeroMqOptions;

pub(crate) struct Inbox {
    /// Each list is replaced whole, so that a message holds no lock while it waits for room.
    channels: RwLock<HashMap<Text, Arc<[Arc<Queue>]>>>,
    pub channel_added: Notify,
}

impl Inbox {
    /// The declared queues exist from the start, since peers can be quicker than `subscribe`.
    pub fn new(declared: &[SubscriptionSpec], options: &ZeroMqOptions) -> Self {
        let mut channels = HashMap::<_, Vec<_>>::new();
        for spec in declared {
            let queue = Queue::new(spec.audience.clone(), options);
            channels
                .entry(spec.channel.clone())
                .or_default()
                .push(queue);
        }
        let channels = channels
            .into_iter()
            .map(|(channel, queues)| (channel, queues.into()));
        Self {
            channels: RwLock::new(channels.collect()),
            channel_added: Notify::new(),
        }
    }

    pub(super) fn queues(&self, channel: &str) -> Arc<[Arc<Queue>]> {
        self.channels
            .read()
            .get(channel)
            .cloned()
            .unwrap_or_default()
    }

    /// What a SUB asks for. Reply channels are named only after it has connected, so it asks for
    /// them all.
    pub fn topics(&self) -> Vec<Text> {
        let channels = self.channels.read();
        let own = channels.keys().filter(|channel| !is_reply_channel(channel));
        let replies = [REPLY_PREFIX, STREAM_PREFIX].map(Text::from_static);
        replies.into_iter().chain(own.cloned()).collect()
    }

    /// None if that subscription exists already.
    pub(super) fn claim(
        &self,
        spec: &SubscriptionSpec,
        options: &ZeroMqOptions,
    ) -> Option<Arc<Queue>> {
        let mut channels = self.channels.write();
        let queues = channels.entry(spec.channel.clone()).or_default();
        let (same, mut others): (Vec<_>, Vec<_>) = queues
            .iter()
            .cloned()
            .partition(|queue| queue.audience == spec.audience);
        let open = same.into_iter().find(|queue| !queue.is_closed());
        let queue = open.unwrap_or_else(|| Queue::new(spec.audience.clone(), options));
        others.push(queue.clone());
        *queues = others.into();
        self.channel_added.notify_waiters();
        queue.claim().then_some(queue)
    }
}
