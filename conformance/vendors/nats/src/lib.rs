//! A transport for the busproof bus on NATS JetStream, and all that it takes to certify it.

pub mod conformance;
mod connection;
mod format;
mod lease;
mod queue;
mod replies;
mod transport;

use std::time::Duration;

pub use transport::Nats;

/// How a [`Nats`] transport connects and what it calls things.
#[derive(Clone)]
pub struct NatsOptions {
    /// The server, as `HOST:PORT`.
    pub server: String,
    /// A user and a password.
    pub login: Option<(String, String)>,
    /// Starts the name of every stream and subject.
    pub prefix: String,
    /// The ack wait: how long the server keeps a message for a subscriber that has fallen silent.
    /// It does not limit a handler. The replicas of a group must agree on it.
    pub lease: Duration,
    /// The pause before each attempt to get a connection or a subscription back.
    pub recovery_interval: Duration,
    /// The largest body that it sends.
    pub max_body_bytes: usize,
}

impl NatsOptions {
    /// The defaults, for the server at `HOST:PORT`.
    pub fn new(server: impl Into<String>) -> Self {
        Self {
            server: server.into(),
            login: None,
            prefix: "busproof".to_owned(),
            lease: Duration::from_secs(10),
            recovery_interval: Duration::from_secs(2),
            // A server takes 1 MiB by default, which must also hold a dead letter's headers.
            max_body_bytes: (1024 - 72) * 1024,
        }
    }
}
