//! The reference bus over each of its transports, and the runner, as subjects.

mod kafka;
mod memory;
mod rabbitmq;
mod rest;

use std::path::Path;

use busproof_conformance::driver::{Driver, DriverError};
use busproof_conformance::harness::Description;
use busproof_conformance::{Program, Subject};
use busproof_kit::BusHarness;
use clap::ValueEnum;
pub use kafka::KafkaRig;
pub use memory::MemoryRig;
pub use rabbitmq::RabbitMqRig;
pub use rest::RestRig;

/// The transports of the reference bus.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Reference {
    /// Queues inside the process.
    Memory,
    /// HTTP, as client and server.
    Rest,
    /// RabbitMQ.
    Rabbitmq,
    /// Apache Kafka.
    Kafka,
}

impl Reference {
    /// The bus over this transport.
    pub fn harness(self) -> BusHarness {
        match self {
            Self::Memory => BusHarness::new(MemoryRig::default()),
            Self::Rest => BusHarness::new(RestRig),
            Self::Rabbitmq => BusHarness::new(RabbitMqRig),
            Self::Kafka => BusHarness::new(KafkaRig),
        }
    }
}

/// Every subject. `program` is the `busproof` program, which is their driver and their runner.
///
/// Scenarios run in this process, except those that send signals and, with `always_driven`, all.
pub fn all(program: &Path, always_driven: bool) -> Result<Vec<Subject>, DriverError> {
    let mut subjects = Vec::new();
    for reference in Reference::value_variants() {
        let subject = Subject::new(reference.harness());
        let driver = Driver::new(Program::new(program, ["driver", subject.name()]))?;
        subjects.push(if always_driven {
            Subject::new(driver)
        } else {
            subject.or(driver)
        });
    }
    subjects.push(Subject::runner(
        "runner",
        Program::new(program, ["conformance"]),
    ));
    Ok(subjects)
}

fn description(name: &str, capabilities: &[&str]) -> Description {
    Description {
        name: name.to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        capabilities: capabilities.iter().map(|&name| name.to_owned()).collect(),
        ..Description::default()
    }
}
