//! The conformance [`Harness`] for anything that is built on the busproof bus.
//!
//! A [`QueueRig`] says how to make a queue transport for a node and where its queues are; a [`Rig`]
//! does that for any other kind. [`BusHarness`] does the rest: it builds a real bus through its
//! public API, with puppet handlers, stub transports, health routes and a captured log.
//!
//! [`Specification`] turns a rig into a test for each scenario, and [`drive`] turns it into a
//! driver program. Whatever a rig or its witness names is re-exported here, so a transport needs
//! only this crate and `busproof`.
//!
//! ```no_run
//! use std::process::ExitCode;
//!
//! use busproof_kit::{Program, QueueRig, Specification};
//!
//! // The `main` of src/bin/driver.rs.
//! fn driver(rig: impl QueueRig) -> ExitCode {
//!     busproof_kit::drive(rig)
//! }
//!
//! // The `main` of tests/specification.rs, where `path` is `env!("CARGO_BIN_EXE_driver")`.
//! fn test(rig: impl QueueRig, path: &str) -> ExitCode {
//!     let driver = Program::new(path, [""; 0]);
//!     Specification::new(rig).driver(driver).run()
//! }
//! ```

mod assemble;
mod call;
mod drive;
mod logs;
mod node;
mod puppet;
mod rig;
mod specification;
mod stub;
mod translate;

use std::sync::Arc;

use busproof_conformance::harness::{
    Description, Harness, LaunchError, Launched, Node, Plan, Reporter, async_trait,
};
pub use busproof_conformance::spec::action::{Change, Damage};
pub use busproof_conformance::spec::capability;
use busproof_conformance::witness::QueueWitness;
pub use busproof_conformance::{Program, harness, witness};
pub use busproof_fixtures::FaultProxy;
pub use drive::drive;
pub use rig::{Equipment, MAIN, QueueRig, Rig};
pub use specification::{Specification, TestResult, missing_broker};

/// What the bus brings to any transport.
const PROFILES: [&str; 5] = [
    "anyprotocol",
    "delivery",
    "draining",
    "readiness",
    "request-reply",
];
const CAPABILITIES: [&str; 12] = [
    capability::COMMANDS,
    capability::COOPERATIVE_CANCELLATION,
    capability::DEFERRED_SENDS,
    capability::DISPOSE,
    capability::EVENTS,
    capability::HEALTH_ROUTES,
    capability::HTTP_BESIDE,
    capability::LOGS,
    capability::PERMISSIONS,
    capability::REQUESTS,
    capability::STUBS,
    capability::THREADS,
];

const OVER_QUEUES: [&str; 3] = [
    capability::ORDERED_KEYS,
    capability::PENDING_CALLS,
    capability::REPLICA_COPIES,
];

/// A bus over one rig's transport, as a subject. Each node gets a Tokio runtime of its own.
pub struct BusHarness {
    rig: Arc<dyn Rig>,
    own_process: bool,
}

impl BusHarness {
    /// The harness for use inside the runner's process.
    pub fn new(rig: impl Rig) -> Self {
        Self {
            rig: Arc::new(rig),
            own_process: false,
        }
    }

    /// The harness for [`driver::serve`](busproof_conformance::driver::serve), where each node has
    /// a process to itself. It takes signals there, but nobody else can reach its volatile queues.
    #[must_use]
    pub fn in_own_process(self) -> Self {
        Self {
            own_process: true,
            ..self
        }
    }
}

impl<R: Rig> From<R> for BusHarness {
    fn from(rig: R) -> Self {
        Self::new(rig)
    }
}

#[async_trait]
impl Harness for BusHarness {
    fn describe(&self) -> Description {
        let mut description = self.rig.describe();
        let capabilities = &mut description.capabilities;
        capabilities.extend(CAPABILITIES.map(str::to_owned));
        if self.own_process {
            capabilities.insert(capability::SIGNALS.to_owned());
            if capabilities.remove(capability::VOLATILE) {
                capabilities.remove(capability::PEERS);
                capabilities.remove(capability::QUEUES);
                capabilities.remove(capability::SINGLE_MESSAGES);
            }
        }
        description.profiles.extend(PROFILES.map(str::to_owned));
        if capabilities.contains(capability::STREAMS) {
            description.profiles.insert("streaming".to_owned());
        }
        if capabilities.contains(capability::QUEUES) {
            capabilities.extend(OVER_QUEUES.map(str::to_owned));
            description.profiles.insert("dead-lettering".to_owned());
        }
        description
    }

    async fn launch(
        &self,
        plan: Plan,
        reporter: Reporter,
    ) -> Result<(Box<dyn Node>, Launched), LaunchError> {
        if plan.hosted && !self.own_process {
            return Err(LaunchError::Unsupported(
                "a hosted node in the runner's process".to_owned(),
            ));
        }
        let (node, launched) = node::launch(self.rig.clone(), plan, reporter).await?;
        Ok((Box::new(node), launched))
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        self.rig.witness(namespace)
    }
}
