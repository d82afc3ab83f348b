//! Which topics a bus uses, and how each would be created.

use std::collections::BTreeMap;
use std::time::Duration;

use busproof::transport::{Audience, SubscriptionSpec, Usage};

use crate::KafkaOptions;
use crate::config::millis;

#[derive(Clone, Debug)]
pub struct Topic {
    pub name: String,
    pub role: Role,
}

/// What a topic is to this service. Where it is several things, the last of them counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Somebody else's to create: that of a command, a request or a reply that is sent.
    Foreign,
    /// It is consumed, or carries events that are published.
    Messages,
    Replies,
    DeadLetters,
}

impl Topic {
    pub fn of_channel(options: &KafkaOptions, channel: &str, role: Role) -> Self {
        let name = match role {
            Role::DeadLetters => options.dead_letter_topic_name(channel),
            _ => options.topic_name(channel),
        };
        Self { name, role }
    }

    pub fn source(options: &KafkaOptions, spec: &SubscriptionSpec) -> Self {
        let role = match spec.audience {
            Audience::Replies => Role::Replies,
            Audience::Group(_) | Audience::Replica(_) => Role::Messages,
        };
        Self::of_channel(options, &spec.channel, role)
    }

    /// The broker's settings for it, if it is created.
    pub fn settings(&self, options: &KafkaOptions) -> BTreeMap<String, String> {
        let own = match self.role {
            Role::Foreign | Role::Messages => Vec::new(),
            Role::Replies => vec![
                ("cleanup.policy", "delete".to_owned()),
                ("retention.ms", retention(options.reply_retention)),
                ("segment.ms", retention(options.reply_retention)),
            ],
            Role::DeadLetters => vec![
                ("cleanup.policy", "delete".to_owned()),
                ("retention.ms", "-1".to_owned()),
                ("retention.bytes", "-1".to_owned()),
                (
                    "max.message.bytes",
                    options.max_dead_letter_bytes.to_string(),
                ),
            ],
        };
        let mut settings = options.topic_settings.clone();
        settings.extend(own.into_iter().map(|(name, value)| (name.into(), value)));
        settings
    }
}

fn retention(duration: Duration) -> String {
    millis(duration.min(Duration::from_millis(i64::MAX as u64)))
}

pub fn of_subscription(
    options: &KafkaOptions,
    spec: &SubscriptionSpec,
) -> impl Iterator<Item = Topic> + use<> {
    let dead_letters = || Topic::of_channel(options, &spec.channel, Role::DeadLetters);
    std::iter::once(Topic::source(options, spec)).chain(spec.dead_letters.then(dead_letters))
}

/// Every topic of a bus, each once.
pub fn used(options: &KafkaOptions, usage: &Usage) -> Vec<Topic> {
    let topic = |channel: &str, role| Topic::of_channel(options, channel, role);
    let sent = usage.sends.iter().map(|sent| topic(sent, Role::Foreign));
    let published = usage.publishes.iter().map(|own| topic(own, Role::Messages));
    let consumed = (usage.subscriptions.iter()).flat_map(|spec| of_subscription(options, spec));
    let replies = || topic(&options.reply_channel(&usage.application), Role::Replies);
    let mut topics: Vec<_> = sent.chain(published).chain(consumed).collect();
    topics.extend(usage.awaits_replies.then(replies));
    distinct(topics)
}

/// One of each name, in its strongest role.
pub fn distinct(mut topics: Vec<Topic>) -> Vec<Topic> {
    topics.sort_by(|a, b| a.name.cmp(&b.name).then(b.role.cmp(&a.role)));
    topics.dedup_by(|a, b| a.name == b.name);
    topics
}
