//! The results of a run, as data, and their renderings.

mod console;
mod junit;
mod timeline;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::{fmt, fs};

use busproof_fixtures::{Broker, BrokerKind, Source};
pub use console::{explain, summary};
pub use junit::junit;
use serde::{Deserialize, Serialize};

use crate::harness::Description;
use crate::history::History;
use crate::judge::Finding;

/// The content of `report.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The version of the specification's crate.
    pub spec_version: String,
    /// The digest of the specification that ran.
    pub spec_digest: String,
    /// Whether a missing broker was a failure.
    pub strict: bool,
    /// How long the run took.
    pub wall_ms: u64,
    /// The brokers that were used.
    pub brokers: Vec<BrokerUsed>,
    /// What each subject declared.
    pub subjects: Vec<Description>,
    /// One for each subject, scenario, example and repetition.
    pub results: Vec<CaseResult>,
}

/// A broker that a run used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokerUsed {
    /// Which.
    pub kind: BrokerKind,
    /// Where it came from.
    pub source: Source,
    /// The version that it announced.
    pub version: String,
}

impl From<&Broker> for BrokerUsed {
    fn from(broker: &Broker) -> Self {
        Self {
            kind: broker.kind(),
            source: broker.source(),
            version: broker.version().to_owned(),
        }
    }
}

/// The result of one run of one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    /// The scenario file's name, without its extension.
    pub scenario: String,
    /// The row of its `examples` table.
    pub example: Option<String>,
    /// What it shows, as a sentence.
    pub name: String,
    /// Its chapter.
    pub chapter: String,
    /// Its file.
    pub file: String,
    /// The requirements that it cites.
    pub requirements: Vec<String>,
    /// The subject's name.
    pub subject: String,
    /// Counted from 1.
    pub repetition: u32,
    /// The verdict.
    pub verdict: Verdict,
    /// Why, unless it passed.
    pub reason: Option<String>,
    /// How long it took.
    pub ms: u64,
    /// Who read the queues, if it ran.
    pub evidence: Option<Evidence>,
    /// Where it failed, if it ran and did.
    pub finding: Option<Finding>,
    /// What happened. It is stored beside the report, in `histories.jsonl`.
    #[serde(skip)]
    pub history: History,
}

impl CaseResult {
    /// Whether the subject claimed all that it needs, and then refused its plan.
    pub fn was_refused(&self) -> bool {
        self.verdict == Verdict::Unsupported && self.evidence.is_some()
    }

    /// `chapter::scenario`, and `::example` if there is one.
    pub fn path(&self) -> String {
        let parts = [&self.chapter, &self.scenario]
            .into_iter()
            .chain(&self.example);
        parts.map(String::as_str).collect::<Vec<_>>().join("::")
    }
}

/// What came of a scenario. Only the first is a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The subject met it.
    Passed,
    /// The subject did not.
    Failed,
    /// Its broker is absent.
    Skipped,
    /// The rig broke, or in strict mode its broker is absent.
    Error,
    /// The subject does not claim what it needs.
    Unsupported,
}

/// Whose witness read the queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// The suite's own.
    Suite,
    /// One that the subject's harness brought.
    Subject,
}

/// How many results have each verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([usize; 5]);

impl Tally {
    /// Counts `results`.
    pub fn of<'a>(results: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut tally = Self::default();
        for result in results {
            tally.0[result.verdict as usize] += 1;
        }
        tally
    }

    /// How many have `verdict`.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.0[verdict as usize]
    }

    /// Whether nothing in it applies to its subject.
    pub fn is_blank(&self) -> bool {
        self.0.iter().sum::<usize>() == self.count(Verdict::Unsupported)
    }
}

/// Such as `12 passed, 1 failed`; only the counts above zero, and not the unsupported.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self
            .0
            .iter()
            .zip(["passed", "failed", "skipped", "in error"]);
        let counts = counts.filter(|(count, _)| **count > 0);
        let counts: Vec<_> = counts
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        f.write_str(&counts.join(", "))
    }
}

impl Report {
    /// The version of the format that this crate writes.
    pub const FORMAT: u32 = 1;
    /// The names of the files that [`write`](Self::write) makes.
    pub const FILES: [&str; 3] = ["report.json", "junit.xml", "histories.jsonl"];

    /// 1 if a scenario failed, else 3 if one could not be judged, else 2 if none applied, else 0.
    pub fn exit_status(&self) -> u8 {
        let tally = Tally::of(&self.results);
        match (tally.count(Verdict::Failed), tally.count(Verdict::Error)) {
            (0, 0) if tally.is_blank() => 2,
            (0, 0) => 0,
            (0, _) => 3,
            _ => 1,
        }
    }

    /// Makes sure that `folder` exists and holds none of the [`FILES`](Self::FILES).
    pub fn clear(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut files = Self::FILES.iter().map(|name| folder.join(name));
        files.try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }

    /// Writes the [`FILES`](Self::FILES). Line *n* of the last is the history of result *n*.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let [report, xml, histories] = Self::FILES.map(|name| folder.join(name));
        fs::write(report, serde_json::to_vec_pretty(self)?)?;
        fs::write(xml, junit(self).map_err(io::Error::other)?)?;
        let mut histories = BufWriter::new(fs::File::create(histories)?);
        for result in &self.results {
            serde_json::to_writer(&mut histories, &result.history)?;
            histories.write_all(b"\n")?;
        }
        histories.flush()
    }
}
