//! The names of exchanges, queues and routing keys.

use std::collections::BTreeMap;

use busproof::transport::{Audience, TransportError, TransportErrorKind};
use lapin::types::{ShortString, is_sendable_short_string};

use crate::RabbitMqOptions;

impl RabbitMqOptions {
    /// The routing key of `channel`.
    pub fn routing_key(&self, channel: &str) -> String {
        match &self.routing_key_prefix {
            Some(prefix) => format!("{prefix}.{channel}"),
            None => channel.to_owned(),
        }
    }

    /// The queue that `group` shares on `channel`.
    pub fn queue_name(&self, channel: &str, group: &str) -> String {
        chosen(&self.queue_names, channel, group)
            .unwrap_or_else(|| format!("{}.{}.{group}", self.exchange, self.routing_key(channel)))
    }

    /// The queue in which `group` parks messages from `channel`. With the bus's `dotnet` setting
    /// all park in one queue instead, which has [its exchange's name](Self::dead_letter_exchange_name).
    pub fn dead_letter_queue_name(&self, channel: &str, group: &str) -> String {
        chosen(&self.dead_letter_queue_names, channel, group)
            .unwrap_or_else(|| self.queue_name(channel, group) + &self.dead_letter_suffix)
    }

    /// The exchange through which messages are parked.
    pub fn dead_letter_exchange_name(&self) -> String {
        let derived = || format!("{}{}", self.exchange, self.dead_letter_suffix);
        self.dead_letter_exchange.clone().unwrap_or_else(derived)
    }

    /// Every exchange that the transport may declare.
    pub fn exchange_names(&self) -> Vec<String> {
        vec![self.exchange.clone(), self.dead_letter_exchange_name()]
    }

    /// A new name for a queue that belongs to one connection.
    pub(crate) fn exclusive_queue_name(&self, audience: &Audience) -> String {
        let role = match audience {
            Audience::Replies => "replies",
            _ => "replica",
        };
        format!("{}.{role}.{}", self.exchange, busproof::wire::new_id())
    }
}

fn chosen(
    names: &BTreeMap<(String, String), String>,
    channel: &str,
    group: &str,
) -> Option<String> {
    names.get(&(channel.to_owned(), group.to_owned())).cloned()
}

/// A name as AMQP carries it. lapin's own conversions panic on a long one.
pub(crate) fn short(name: impl Into<String>) -> Result<ShortString, TransportError> {
    let name = name.into();
    if is_sendable_short_string(&name) {
        return Ok(name.into());
    }
    let start = name[..name.floor_char_boundary(60)].escape_debug();
    let problem = match name.contains('\0') {
        true => format!("`{start}` holds a NUL, which AMQP does not allow"),
        false => format!(
            "`{start}...` is {} bytes long, and AMQP allows 255",
            name.len()
        ),
    };
    Err(TransportError::new(TransportErrorKind::Invalid, problem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_names_follow_the_exchange() {
        let mut options = RabbitMqOptions::new("");
        let (channel, group) = ("orders.get", "anyprotocol.rpc.orders.get");
        let queue = "anyprotocol.orders.get.anyprotocol.rpc.orders.get";
        assert_eq!(options.queue_name(channel, group), queue);
        assert_eq!(
            options.dead_letter_queue_name(channel, group),
            format!("{queue}.dead-letter")
        );
        assert_eq!(
            options.exchange_names(),
            ["anyprotocol", "anyprotocol.dead-letter"]
        );

        options.exchange = "shop".to_owned();
        options.routing_key_prefix = Some("eu".to_owned());
        options.dead_letter_suffix = "-failed".to_owned();
        assert_eq!(options.routing_key("orders"), "eu.orders");
        assert_eq!(
            options.dead_letter_queue_name("orders", "g"),
            "shop.eu.orders.g-failed"
        );
        assert_eq!(options.exchange_names(), ["shop", "shop-failed"]);
        assert!(
            options
                .exclusive_queue_name(&Audience::Replies)
                .starts_with("shop.replies.")
        );
    }

    #[test]
    fn a_chosen_name_applies_to_its_own_subscription() {
        let mut options = RabbitMqOptions::new("");
        let of = |group: &str| ("c".to_owned(), group.to_owned());
        options.queue_names.insert(of("a"), "work".to_owned());
        options
            .dead_letter_queue_names
            .insert(of("b"), "failed".to_owned());
        options.dead_letter_exchange = Some("dlx".to_owned());
        assert_eq!(options.queue_name("c", "a"), "work");
        assert_eq!(options.dead_letter_queue_name("c", "a"), "work.dead-letter");
        assert_eq!(options.queue_name("c", "b"), "anyprotocol.c.b");
        assert_eq!(options.dead_letter_queue_name("c", "b"), "failed");
        assert_eq!(options.exchange_names()[1], "dlx");
    }

    #[test]
    fn length_is_counted_in_bytes() {
        assert!(short("a".repeat(255)).is_ok());
        assert!(
            short("é".repeat(128))
                .unwrap_err()
                .message()
                .contains("256 bytes")
        );
        assert!(short("a\0b").is_err());
    }
}
