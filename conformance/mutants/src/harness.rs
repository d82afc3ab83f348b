//! Faults in what a subject is told, and in what it says.

use std::sync::Arc;

use busproof_conformance::harness::{
    Command, Description, Harness, LaunchError, Launched, Node, Plan, Report, Reporter, async_trait,
};
use busproof_conformance::witness::QueueWitness;
use busproof_kit::BusHarness;

/// The reference, with a chance to alter everything that passes the harness.
pub(crate) struct Twisted {
    inner: BusHarness,
    pub description: Description,
    pub plan: fn(&mut Plan),
    pub command: fn(&mut Command),
    pub report: fn(&mut Report),
}

impl Twisted {
    pub fn new(inner: BusHarness) -> Self {
        Self {
            description: inner.describe(),
            inner,
            plan: |_| {},
            command: |_| {},
            report: |_| {},
        }
    }
}

#[async_trait]
impl Harness for Twisted {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    async fn launch(
        &self,
        mut plan: Plan,
        reporter: Reporter,
    ) -> Result<(Box<dyn Node>, Launched), LaunchError> {
        (self.plan)(&mut plan);
        let twist = self.report;
        let reporter = Reporter::new(move |mut report| {
            twist(&mut report);
            reporter.report(report);
        });
        let (inner, launched) = self.inner.launch(plan, reporter).await?;
        Ok((
            Box::new(TwistedNode {
                inner,
                twist: self.command,
            }),
            launched,
        ))
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        self.inner.witness(namespace)
    }
}

struct TwistedNode {
    inner: Box<dyn Node>,
    twist: fn(&mut Command),
}

#[async_trait]
impl Node for TwistedNode {
    fn tell(&self, mut command: Command) {
        (self.twist)(&mut command);
        self.inner.tell(command);
    }

    async fn remove(self: Box<Self>) {
        self.inner.remove().await;
    }
}
