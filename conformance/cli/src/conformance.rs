//! `busproof conformance`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use busproof_conformance::report::{CaseResult, Report, summary};
use busproof_conformance::spec::Spec;
use busproof_conformance::{Runner, Selection};
use busproof_fixtures::{Brokers, Settings};

use crate::progress::Console;
use crate::{Error, subjects};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Runs only this subject: memory, rest, grpc, mcp, zeromq, rabbitmq, kafka or runner. Can be repeated.
    #[arg(long = "subject", value_name = "S")]
    subjects: Vec<String>,
    /// Runs only this chapter. Can be repeated.
    #[arg(long = "chapter", value_name = "C")]
    chapters: Vec<String>,
    /// Runs only the scenarios that cite this requirement, or have this text in their name or in
    /// `chapter::file::example`.
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Reads the specification from this folder, in place of the embedded one.
    #[arg(long, value_name = "DIR")]
    spec: Option<PathBuf>,
    /// Fails if a broker is missing, as ANYPROTOCOL_REQUIRE_BROKER_TESTS=true does.
    #[arg(long)]
    strict: bool,
    /// Runs every scenario this many times.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Runs every node as a child process, through the driver protocol.
    #[arg(long)]
    driver: bool,
    /// Where to write report.json, junit.xml and histories.jsonl.
    #[arg(long, value_name = "DIR", default_value = "target/conformance")]
    out: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<u8, Error> {
    let out = |error| Error::Out(options.out.clone(), error);
    // A run that ends early must not leave an earlier run's report to be taken for its own.
    Report::clear(&options.out).map_err(out)?;
    let mut settings = Settings::from_env()?;
    settings.strict |= options.strict;
    let spec = match &options.spec {
        Some(folder) => Spec::load(folder)?,
        None => Spec::embedded()?,
    };
    let console = Arc::new(Console::new());
    let announce = {
        let console = console.clone();
        move |news: &str| console.say(news)
    };
    let subjects = subjects::all(&std::env::current_exe()?, options.driver)?;
    let runner = Runner::new(spec, subjects, Arc::new(Brokers::new(settings, announce)));
    let selection = Selection {
        subjects: options.subjects.clone(),
        chapters: options.chapters.clone(),
        filter: options.filter.clone(),
        repeat: options.repeat,
    };
    let report = runner.run(&selection, |progress| console.show(&progress))?;
    console.say("");
    let written = report.write(&options.out);
    // The exit status still counts when nobody reads the output, as behind `head`.
    let _ = io::stdout()
        .write_all(summary(&runner.spec, &report, |result| options.rerun(result)).as_bytes());
    runner.brokers.shut_down();
    written.map_err(out)?;
    console.say(&format!("reports: {}", options.out.display()));
    Ok(report.exit_status())
}

impl Options {
    fn rerun(&self, result: &CaseResult) -> String {
        let (path, spec) = (
            result.path(),
            self.spec.as_ref().map(|spec| spec.to_string_lossy()),
        );
        let mut words = vec![
            "cargo",
            "xtask",
            "conformance",
            "--subject",
            &result.subject,
            "--filter",
            &path,
        ];
        words.extend(spec.iter().flat_map(|spec| ["--spec", spec]));
        words.extend(self.driver.then_some("--driver"));
        shlex::try_join(words).unwrap_or_default()
    }
}
