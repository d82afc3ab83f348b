use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use crate::harness::{
    Description, Harness, LaunchError, Launched, Node, Plan, Reporter, async_trait,
};

/// The profile whose subject is the runner itself.
pub(crate) const RUNNER_PROFILE: &str = "runner";

/// What is judged: one row of the results.
#[derive(Clone)]
pub struct Subject {
    /// Never empty. Each scenario runs on the first that has all it needs.
    pub(crate) harnesses: Vec<(Description, Arc<dyn Harness>)>,
    pub(crate) runner: Option<Program>,
}

impl Subject {
    /// The subject behind a harness.
    pub fn new(harness: impl Harness + 'static) -> Self {
        let empty = Self {
            harnesses: Vec::new(),
            runner: None,
        };
        empty.or(harness)
    }

    /// Adds a second way to the same subject, for the scenarios that the first cannot run: as a
    /// rule a [`Driver`](crate::driver::Driver), for those that send signals.
    #[must_use]
    pub fn or(mut self, harness: impl Harness + 'static) -> Self {
        self.harnesses.push((harness.describe(), Arc::new(harness)));
        self
    }

    /// A runner as the subject of the `runner` profile. `program` takes the options of
    /// `busproof conformance`.
    pub fn runner(name: &str, program: Program) -> Self {
        Self {
            runner: Some(program),
            ..Self::new(NoNodes(name.to_owned()))
        }
    }

    /// What it says of itself.
    pub fn description(&self) -> &Description {
        &self.harnesses[0].0
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.description().name
    }
}

/// A program and its first arguments.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    arguments: Vec<OsString>,
}

impl Program {
    /// The program at `path`, with `arguments`.
    pub fn new<A: Into<OsString>>(
        path: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = A>,
    ) -> Self {
        Self {
            path: path.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn command(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.path);
        command
            .args(&self.arguments)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }
}

impl std::fmt::Display for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.display().fmt(f)
    }
}

struct NoNodes(String);

#[async_trait]
impl Harness for NoNodes {
    fn describe(&self) -> Description {
        Description {
            name: self.0.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            profiles: [RUNNER_PROFILE.to_owned()].into(),
            ..Description::default()
        }
    }

    async fn launch(&self, _: Plan, _: Reporter) -> Result<(Box<dyn Node>, Launched), LaunchError> {
        Err(LaunchError::Unsupported("nodes".to_owned()))
    }
}
