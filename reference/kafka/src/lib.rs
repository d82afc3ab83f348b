//! The Kafka transport of the busproof bus.

mod config;
mod names;
mod options;
mod raw;
mod security;
mod topics;
mod transport;
mod validation;

pub use options::{Compression, KafkaOptions};
pub use raw::RawSettings;
pub use security::{Identity, Sasl, Tls};
pub use transport::Kafka;
