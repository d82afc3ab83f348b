use std::collections::BTreeMap;
use std::time::Duration;

use crate::Address;

/// The settings of a [`RabbitMq`](crate::RabbitMq) transport.
///
/// Making them never fails: the bus reports every mistake when it is built. Their `Debug` form
/// holds no password.
///
/// Queues are quorum queues, unless the bus's [`dotnet`](busproof::Settings::dotnet) setting asks for
/// those of AnyProtocol. The options that AnyProtocol lacks are then refused.
#[derive(Clone, Debug)]
pub struct RabbitMqOptions {
    /// Where the broker is, and who logs in.
    pub address: Address,
    /// Certificates in PEM form to trust besides the system's. Default: none.
    pub tls_roots: Option<String>,
    /// The name that the broker's certificate must bear. Default: the host. Verification cannot be
    /// turned off.
    pub tls_server_name: Option<String>,

    /// The exchange through which all messages go. Every default name starts with it. Default:
    /// `anyprotocol`.
    pub exchange: String,
    /// Its type, which cannot be changed once it exists. Default: topic.
    pub exchange_type: ExchangeType,
    /// Put before each channel, with a dot, to make its routing key. Default: none.
    pub routing_key_prefix: Option<String>,
    /// Names for the queues of some groups, by channel and group. Default for each:
    /// `{exchange}.{routing key}.{group}`.
    pub queue_names: BTreeMap<(String, String), String>,

    /// What is added to the name of an exchange or queue to name its dead-letter counterpart.
    /// Default: `.dead-letter`.
    pub dead_letter_suffix: String,
    /// The exchange through which messages are parked. Default: `exchange` with the suffix.
    pub dead_letter_exchange: Option<String>,
    /// Names for the dead-letter queues of some groups, by channel and group. Several may share
    /// one. Default for each: the source queue with the suffix.
    pub dead_letter_queue_names: BTreeMap<(String, String), String>,
    /// How long a dead letter is kept. The broker then destroys what may be the last copy. Default:
    /// for ever, at the risk of a full disk.
    pub dead_letter_ttl: Option<Duration>,
    /// How many dead letters a queue takes. Beyond that parking fails, so messages stay in their
    /// source queue and the bus is not ready. Default: no limit.
    pub dead_letter_max_length: Option<u32>,

    /// How many AMQP channels publish. Each bus channel keeps to one of them, so more help only when
    /// sends are spread over several bus channels. Default: 1.
    pub publish_channels: u16,
    /// The largest body that is sent. Keep it within the broker's `max_message_size`, or an
    /// oversize message interrupts the sends around it. Default: 16 MiB, as in RabbitMQ 4.
    pub max_body_bytes: usize,

    /// How long a send waits for its confirmation. After that its fate is unknown. Default: 10 s.
    pub confirm_timeout: Duration,
    /// How long a probe waits for the broker. Keep it below the bus's own. Default: 2 s.
    pub readiness_timeout: Duration,
    /// The least time between two attempts to restore a connection, channel or consumer. Each
    /// subscription also renews its binding this often, which is a write to the broker's metadata.
    /// Default: 5 s.
    pub recovery_interval: Duration,
    /// How long closing a subscription, or the transport, waits for the broker. Default: 10 s.
    pub shutdown_timeout: Duration,
    /// How long connecting, or one round of declarations, may take. Default: 20 s.
    pub operation_timeout: Duration,
    /// The AMQP heartbeat timeout, in whole seconds. It decides how soon a silent connection is
    /// replaced; a short one ends connections in a brief stall. A `heartbeat` in the URI comes
    /// first, and the broker may lower either. Default: 60 s.
    pub heartbeat: Duration,
}

impl RabbitMqOptions {
    /// The defaults, for the broker at an `amqp://` or `amqps://` URI with a user and a password.
    pub fn new(uri: impl Into<String>) -> Self {
        Self::at(Address::Uri(uri.into()))
    }

    /// The defaults, for the broker at `address`.
    pub fn at(address: Address) -> Self {
        Self {
            address,
            tls_roots: None,
            tls_server_name: None,
            exchange: "anyprotocol".to_owned(),
            exchange_type: ExchangeType::Topic,
            routing_key_prefix: None,
            queue_names: BTreeMap::new(),
            dead_letter_suffix: ".dead-letter".to_owned(),
            dead_letter_exchange: None,
            dead_letter_queue_names: BTreeMap::new(),
            dead_letter_ttl: None,
            dead_letter_max_length: None,
            publish_channels: 1,
            max_body_bytes: 16 << 20,
            confirm_timeout: Duration::from_secs(10),
            readiness_timeout: Duration::from_secs(2),
            recovery_interval: Duration::from_secs(5),
            shutdown_timeout: Duration::from_secs(10),
            operation_timeout: Duration::from_secs(20),
            heartbeat: Duration::from_secs(60),
        }
    }
}

/// The exchange types that route on the routing key. Any other would mix the channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExchangeType {
    /// Lets other consumers bind with wildcards. AnyProtocol services declare this type.
    Topic,
    /// Matches whole keys only.
    Direct,
}
