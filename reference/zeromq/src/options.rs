use std::path::PathBuf;
use std::time::Duration;

use busproof::Settings;
use busproof::wire::codec::Codec;

use crate::endpoint::{Endpoint, Side};

/// The settings of a server or a client. Building the bus reports what is wrong with them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ZeroMqOptions {
    /// Where clients send to, and get their replies from.
    pub router_endpoint: String,
    /// Where the server publishes.
    pub publisher_endpoint: String,
    /// The format and limits of envelopes, which must match the peers'. Default: binary.
    pub codec: Codec,
    /// How many messages an outbound queue holds before senders wait. Default: 1,000.
    pub high_watermark: usize,
    /// How many unsettled messages a subscription holds before peers wait. Default: 1,000.
    pub subscription_capacity: usize,
    /// How many bytes either kind of queue holds. A larger message goes alone. Default: 64 MiB.
    pub queue_bytes: usize,
    /// The least time between a client's attempts to connect. Default: 1 s.
    pub recovery_interval: Duration,
    /// How long a connection may take to be made and greeted. Default: 5 s.
    pub handshake_timeout: Duration,
    /// How long a server waits for a peer that reads nothing, or that stops in the middle of a
    /// large message, before it disconnects the peer. Default: 5 s.
    pub stall_timeout: Duration,
    /// How long `close` waits for pending sends and replies. Default: 10 s.
    pub linger: Duration,
    /// How many connections each of a server's endpoints takes. Default: 256.
    pub max_peers: usize,
    /// How many dead letters are kept before the oldest goes. Default: 1,000.
    pub dead_letter_capacity: usize,
    /// How many bytes of dead letters are kept before the oldest goes. Default: 64 MiB.
    pub dead_letter_bytes: usize,
    /// Where private folders for Unix sockets are made, each for a moment. Default: the system's
    /// folder for temporary files.
    pub socket_directory: PathBuf,
}

impl ZeroMqOptions {
    /// The defaults. An endpoint is `tcp://HOST:PORT` or `HOST:PORT`. A server can give `*` for
    /// every IPv4 interface, and 0 for [any free port](crate::ZeroMq::bound_endpoints).
    pub fn new(router_endpoint: impl Into<String>, publisher_endpoint: impl Into<String>) -> Self {
        Self {
            router_endpoint: router_endpoint.into(),
            publisher_endpoint: publisher_endpoint.into(),
            codec: Codec::default(),
            high_watermark: 1_000,
            subscription_capacity: 1_000,
            queue_bytes: 64 << 20,
            recovery_interval: Duration::from_secs(1),
            handshake_timeout: Duration::from_secs(5),
            stall_timeout: Duration::from_secs(5),
            linger: Duration::from_secs(10),
            max_peers: 256,
            dead_letter_capacity: 1_000,
            dead_letter_bytes: 64 << 20,
            socket_directory: std::env::temp_dir(),
        }
    }

    /// The router and publisher endpoints, or else everything that is wrong with the options.
    pub(crate) fn validate(&self, side: Side) -> Result<[Endpoint; 2], Vec<String>> {
        let mut problems = self.codec.problems();
        let endpoints = [
            ("router_endpoint", &self.router_endpoint),
            ("publisher_endpoint", &self.publisher_endpoint),
        ];
        let [router, publisher] = endpoints.map(|(name, text)| {
            let complain = |why| problems.push(format!("`{name}` {why}"));
            Endpoint::parse(text, side).map_err(complain).ok()
        });
        if router == publisher && router.as_ref().is_some_and(|router| router.port != 0) {
            problems.push("`router_endpoint` and `publisher_endpoint` must differ".into());
        }
        let counts = [
            ("high_watermark", self.high_watermark),
            ("subscription_capacity", self.subscription_capacity),
            ("queue_bytes", self.queue_bytes),
            ("max_peers", self.max_peers),
            ("dead_letter_capacity", self.dead_letter_capacity),
            ("dead_letter_bytes", self.dead_letter_bytes),
        ];
        for (name, _) in counts.into_iter().filter(|(_, count)| *count == 0) {
            problems.push(format!("`{name}` must be at least 1"));
        }
        let times = [
            ("recovery_interval", self.recovery_interval),
            ("handshake_timeout", self.handshake_timeout),
            ("stall_timeout", self.stall_timeout),
            ("linger", self.linger),
        ];
        for (name, time) in times {
            if time.is_zero() || time > Settings::LONGEST {
                problems.push(format!("`{name}` must be above zero and at most a year"));
            }
        }
        match (router, publisher) {
            (Some(router), Some(publisher)) if problems.is_empty() => Ok([router, publisher]),
            _ => Err(problems),
        }
    }
}
