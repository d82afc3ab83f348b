//! A subject whose every move is scripted, and a way to run a few scenarios against it.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use busproof_conformance::harness::{
    Command, Description, Harness, LaunchError, Launched, Node, Plan, Report, Reporter,
    SendOutcome, StopSummary, Token, async_trait,
};
use busproof_conformance::spec::Spec;
use busproof_conformance::{Runner, Subject};
use busproof_fixtures::{Brokers, Settings};

/// Answers a command in its own way and returns true, or leaves it to the well-behaved default.
pub type Script = fn(&Command, &Reporter) -> bool;

pub struct Scripted {
    pub description: Description,
    pub script: Script,
}

pub fn subject(name: &str, capabilities: &[&str], script: Script) -> Scripted {
    let description = Description {
        name: name.to_owned(),
        version: "1.0".to_owned(),
        profiles: ["sample".to_owned()].into(),
        capabilities: capabilities.iter().map(|&name| name.to_owned()).collect(),
        broker: None,
    };
    Scripted {
        description,
        script,
    }
}

pub fn entered(invocation: u64, id: &str) -> Report {
    Report::Entered {
        invocation,
        channel: "orders".to_owned(),
        token: Token::of(id),
        padding: 0,
        headers: Default::default(),
    }
}

#[async_trait]
impl Harness for Scripted {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    async fn launch(
        &self,
        plan: Plan,
        reporter: Reporter,
    ) -> Result<(Box<dyn Node>, Launched), LaunchError> {
        match plan.node.as_str() {
            "hangs" => std::future::pending().await,
            "panics" => std::panic::resume_unwind(Box::new("no thanks")),
            "unsupported" => Err(LaunchError::Unsupported("this node".to_owned())),
            "unlaunchable" => Err(LaunchError::Broke("out of ports".to_owned())),
            _ => Ok((
                Box::new(ScriptedNode(self.script, reporter)),
                Launched::default(),
            )),
        }
    }
}

struct ScriptedNode(Script, Reporter);

#[async_trait]
impl Node for ScriptedNode {
    /// By default the message `mN` is confirmed, and begins handler number `N`.
    fn tell(&self, command: Command) {
        let Self(script, reporter) = self;
        match command {
            _ if script(&command, reporter) => {}
            Command::Start => reporter.report(Report::Started { error: None }),
            Command::Stop => reporter.report(Report::Stopped(StopSummary::default())),
            Command::Send(message) | Command::HandlerSend { message, .. } => {
                let (token, outcome) = (message.token.clone(), SendOutcome::Confirmed);
                reporter.report(Report::Sent { token, outcome });
                let id = message.token.id();
                if let Some(number) = id.strip_prefix('m').and_then(|number| number.parse().ok()) {
                    reporter.report(entered(number, id));
                }
            }
            _ => {}
        }
    }

    async fn remove(self: Box<Self>) {}
}

/// A scenario with one node, which sends and handles `orders`.
pub fn scenario(node: &str, steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
    format!(
        "name: a sample\nrequirements: [A-1]\nchannels: {{ orders: event }}\nnodes:\n  \
         {node}: {{ handles: [orders], sends: [orders] }}\nsteps:\n{steps}"
    )
}

/// A runner with no broker and little patience.
pub fn runner(scenarios: &[(&str, String)], subjects: Vec<Scripted>, strict: bool) -> Runner {
    let folder = tempfile::tempdir().unwrap();
    let chapter = folder.path().join("sample");
    fs::create_dir(&chapter).unwrap();
    let readme = "- **A-1** (MUST, `sample`) It works. *Why:* It should.";
    fs::write(chapter.join("README.md"), readme).unwrap();
    for (name, text) in scenarios {
        fs::write(chapter.join(format!("{name}.yaml")), text).unwrap();
    }
    let mut spec = Spec::load(folder.path()).unwrap_or_else(|error| panic!("{error}"));
    for scenario in &mut spec.chapters[0].scenarios {
        scenario.file = format!("spec/sample/{}.yaml", scenario.id);
    }
    let none = |name: &str| (name == busproof_fixtures::SOURCES_VARIABLE).then(|| "none".into());
    let mut settings = Settings::from_lookup(none).unwrap();
    settings.strict = strict;
    let brokers = Arc::new(Brokers::new(settings, |_| {}));
    let mut runner = Runner::new(
        spec,
        subjects.into_iter().map(Subject::new).collect(),
        brokers,
    );
    runner.patience = Duration::from_millis(500);
    runner
}
