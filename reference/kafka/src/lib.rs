//! The Kafka transport of the busproof bus.
//!
//! It sends through an idempotent producer, handles the records of a partition in order, commits
//! only finished work, and parks failed records in a dead-letter topic beside each source topic.
//! `docs/kafka.md` lists the topics, the guarantees and the limits.
//!
//! TLS and SCRAM need the feature `tls`, which links the system's OpenSSL.
//!
//! ```
//! use busproof::transport::{Transport, Usage};
//! use busproof_kafka::{Kafka, KafkaOptions};
//!
//! let options = KafkaOptions {
//!     topic_prefix: Some("shop".to_owned()),
//!     ..KafkaOptions::new("kafka-1.example:9092,kafka-2.example:9092")
//! };
//! assert_eq!(options.dead_letter_topic_name("placed"), "shop.placed.dead-letter");
//!
//! // Hand it to the bus's builder, which reports these mistakes together with its own.
//! let transport = Kafka::new(options);
//! assert!(transport.check(&Usage::new("orders")).is_empty());
//! ```

mod catalog;
mod config;
mod failure;
mod link;
mod log;
mod names;
mod native;
mod options;
mod publisher;
mod raw;
mod record;
mod security;
mod subscription;
mod threads;
mod topics;
mod transport;
mod validation;

pub use options::{Compression, KafkaOptions};
pub use raw::RawSettings;
pub use record::KafkaRecord;
pub use security::{Identity, Sasl, Tls};
pub use transport::Kafka;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Runs the sample in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/kafka.md")]
struct Manual;
