//! The reference bus over each of its transports, and the runner, as subjects.

mod grpc;
mod kafka;
mod mcp;
mod memory;
mod rabbitmq;
mod rest;
mod zeromq;

use std::path::Path;

use busproof::wire::codec::Codec;
use busproof_conformance::driver::{Driver, DriverError};
use busproof_conformance::harness::{self, Description, Plan};
use busproof_conformance::{Program, Subject};
use busproof_kit::BusHarness;
use clap::ValueEnum;
pub use grpc::GrpcRig;
pub use kafka::KafkaRig;
pub use mcp::McpRig;
pub use memory::MemoryRig;
pub use rabbitmq::RabbitMqRig;
pub use rest::RestRig;
pub use zeromq::ZeroMqRig;

/// The transports of the reference bus.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Reference {
    /// Queues inside the process.
    Memory,
    /// HTTP, as client and server.
    Rest,
    /// gRPC, as client and server.
    Grpc,
    /// MCP over HTTP, as client and server.
    Mcp,
    /// ZeroMQ, as client and server.
    Zeromq,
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
            Self::Grpc => BusHarness::new(GrpcRig),
            Self::Mcp => BusHarness::new(McpRig),
            Self::Zeromq => BusHarness::new(ZeroMqRig),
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

/// None where the plan leaves the codec to the transport.
fn codec(plan: &Plan) -> Option<Codec> {
    let mut codec = harness::codec(&plan.settings);
    if let Some(bytes) = plan.settings.max_body_bytes {
        codec.limits.body_bytes = bytes as usize;
    }
    (codec != Codec::default()).then_some(codec)
}
