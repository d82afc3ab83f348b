//! The RabbitMQ transport of the busproof bus.

use std::time::Duration;

use busproof::transport::Transport;

/// The settings of a [`RabbitMq`] transport.
#[derive(Clone)]
pub struct RabbitMqOptions {
    /// The broker's address.
    pub uri: String,
    /// The exchange through which all messages go.
    pub exchange: String,
    /// How long a send waits for its confirmation.
    pub confirm_timeout: Duration,
    /// How long a probe waits for the broker.
    pub readiness_timeout: Duration,
    /// The pause between attempts to recover.
    pub recovery_interval: Duration,
    /// How long closing waits for the broker.
    pub shutdown_timeout: Duration,
    /// The largest body that is sent.
    pub max_body_bytes: usize,
}

impl RabbitMqOptions {
    /// The defaults, for the broker at `uri`.
    pub fn new(uri: impl Into<String>) -> Self {
        Self {
            uri: uri.into(),
            exchange: "anyprotocol".to_owned(),
            confirm_timeout: Duration::from_secs(10),
            readiness_timeout: Duration::from_secs(2),
            recovery_interval: Duration::from_secs(5),
            shutdown_timeout: Duration::from_secs(10),
            max_body_bytes: 16 << 20,
        }
    }

    /// The queue that `group` shares on `channel`.
    pub fn queue_name(&self, channel: &str, group: &str) -> String {
        format!("{}.{channel}.{group}", self.exchange)
    }

    /// The queue in which `group` parks messages from `channel`.
    pub fn dead_letter_queue_name(&self, channel: &str, group: &str) -> String {
        self.queue_name(channel, group) + ".dead-letter"
    }

    /// Every exchange that the transport declares.
    pub fn exchange_names(&self) -> Vec<String> {
        vec![self.exchange.clone()]
    }
}

/// The transport.
pub struct RabbitMq;

impl RabbitMq {
    /// A transport that has not yet connected.
    pub fn new(_options: RabbitMqOptions) -> Self {
        Self
    }
}

impl Transport for RabbitMq {}
