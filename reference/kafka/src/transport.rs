//! The transport's life cycle, and its place among the bus's traits.

use busproof::transport::{Transport, Usage};

use crate::{KafkaOptions, validation};

/// Carries a bus's messages through Kafka.
#[derive(Debug)]
pub struct Kafka {
    options: KafkaOptions,
}

impl Kafka {
    /// A transport that has not yet connected.
    pub fn new(options: KafkaOptions) -> Self {
        Self { options }
    }
}

impl Transport for Kafka {
    fn check(&self, usage: &Usage) -> Vec<String> {
        validation::problems(&self.options, usage)
    }
}
