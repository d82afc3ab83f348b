//! The names of topics and groups.

use busproof::wire::{derived_id, naming};

use crate::KafkaOptions;

const LONGEST_TOPIC: usize = 249;
const LONGEST_REPLY_NAME: usize = 128;

impl KafkaOptions {
    /// The topic of a channel.
    pub fn topic_name(&self, channel: &str) -> String {
        prefixed(self.topic_prefix.as_deref(), channel)
    }

    /// The topic in which all groups park the messages of a channel.
    pub fn dead_letter_topic_name(&self, channel: &str) -> String {
        self.topic_name(channel) + &self.dead_letter_suffix
    }

    /// The id of a group.
    pub fn group_id(&self, group: &str) -> String {
        prefixed(self.group_prefix.as_deref(), group)
    }

    /// The topic on which an application gets its replies.
    pub fn reply_topic_name(&self, application: &str) -> String {
        self.topic_name(&self.reply_channel(application))
    }

    pub(crate) fn reply_channel(&self, application: &str) -> String {
        let name = self.reply_name.clone();
        let name = name.unwrap_or_else(|| made_legal(application));
        format!("{}{name}", naming::REPLY_PREFIX)
    }
}

fn prefixed(prefix: Option<&str>, name: &str) -> String {
    match prefix.map(|prefix| prefix.trim_matches('.')) {
        None | Some("") => name.to_owned(),
        Some(prefix) => format!("{prefix}.{name}"),
    }
}

fn is_legal(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_' | '-')
}

/// A name that has to be changed gains a digest, so that two applications stay apart.
fn made_legal(name: &str) -> String {
    if (1..=LONGEST_REPLY_NAME).contains(&name.len()) && name.chars().all(is_legal) {
        return name.to_owned();
    }
    let letters = name.chars().take(64);
    let stem: String = letters.map(|c| if is_legal(c) { c } else { '-' }).collect();
    format!("{stem}-{}", &derived_id(&[name.as_bytes()])[..8])
}

/// Whether a broker takes this as the name of a topic.
pub fn is_topic_name(name: &str) -> bool {
    (1..=LONGEST_TOPIC).contains(&name.len())
        && name.chars().all(is_legal)
        && !matches!(name, "." | "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_joined_by_one_dot() {
        let options = KafkaOptions {
            topic_prefix: Some(".shop.".to_owned()),
            group_prefix: Some("eu".to_owned()),
            ..KafkaOptions::new("broker:9092")
        };
        assert_eq!(options.topic_name("orders"), "shop.orders");
        assert_eq!(
            options.dead_letter_topic_name("orders"),
            "shop.orders.dead-letter"
        );
        assert_eq!(options.group_id("billing"), "eu.billing");
        assert_eq!(
            options.reply_topic_name("billing"),
            "shop._anyprotocol.reply.billing"
        );
    }

    #[test]
    fn every_application_has_a_legal_reply_channel_of_its_own() {
        let options = KafkaOptions::new("broker:9092");
        let long = "x".repeat(300);
        let applications = ["a b", "a/b", "a-b", "", "é", &long, &long[1..]];
        let channels = applications.map(|name| options.reply_channel(name));
        for (index, channel) in channels.iter().enumerate() {
            assert!(naming::is_reply_channel(channel) && is_topic_name(channel));
            assert!(!channels[..index].contains(channel), "{channel}");
        }
    }
}
