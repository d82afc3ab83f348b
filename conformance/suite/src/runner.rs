use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use busproof_fixtures::{BrokerKind, Brokers};
use busproof_spec::{Scenario, Spec};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use parking_lot::Mutex;

use crate::Subject;
use crate::case::Case;
use crate::report::{BrokerUsed, CaseResult, Report};

/// Runs scenarios against subjects.
#[derive(Clone)]
pub struct Runner {
    /// What to hold them to.
    pub spec: Arc<Spec>,
    /// Who is held to it.
    pub subjects: Vec<Subject>,
    /// Where brokers come from, and whether a missing one is a skip.
    pub brokers: Arc<Brokers>,
    /// How long to wait for what must happen, where a scenario sets no bound. Only a scenario
    /// that fails waits that long.
    pub patience: Duration,
}

/// Which scenarios to run. What is empty selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Subjects, by name.
    pub subjects: Vec<String>,
    /// Chapters, by name.
    pub chapters: Vec<String>,
    /// A requirement's id, or part of a scenario's name or of its `chapter::file::example`.
    pub filter: Option<String>,
    /// How often to run each; once if it is 0.
    pub repeat: u32,
}

/// A selection that would run nothing, and so prove nothing.
#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    /// A subject or chapter that does not exist.
    #[error("there is no {what} `{name}`; choose from: {}", known.join(", "))]
    Unknown {
        /// `subject` or `chapter`.
        what: &'static str,
        /// The name that was asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// Nothing is left.
    #[error("the selection matches no scenario that a selected subject supports")]
    Empty,
}

/// How far a run has come.
pub struct Progress<'a> {
    /// The result that just came in.
    pub latest: &'a CaseResult,
    /// How many results there are.
    pub done: usize,
    /// How many there will be.
    pub total: usize,
    /// All results of the latest one's subject and chapter, if it was their last.
    pub finished_chapter: Option<Vec<&'a CaseResult>>,
}

impl Runner {
    /// Scenarios mostly wait, so many share a core. Those on a broker also load the broker.
    const AT_ONCE: usize = 24;
    const AT_ONCE_ON_A_BROKER: usize = 8;

    /// A runner with 15 s of patience. It raises the process's limit on open files, since the usual
    /// one is too low for the sockets of so many nodes.
    pub fn new(spec: Spec, subjects: Vec<Subject>, brokers: Arc<Brokers>) -> Self {
        const WANTED: nix::libc::rlim_t = 10_240;
        if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
            // If it stays low, the scenarios that run out say so.
            let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(WANTED)), hard);
        }
        Self {
            spec: Arc::new(spec),
            subjects,
            brokers,
            patience: Duration::from_secs(15),
        }
    }

    /// Runs the selection, many scenarios at once, and tells `on_progress` of each result.
    pub fn run(
        &self,
        selection: &Selection,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Report, SelectionError> {
        let began = Instant::now();
        let cases = self.cases(selection)?;
        let repetitions = 1..=selection.repeat.max(1);
        let jobs: Vec<_> = repetitions
            .flat_map(|n| cases.iter().map(move |case| (case, n)))
            .collect();
        let mut chapters: BTreeMap<_, (usize, Vec<usize>)> = BTreeMap::new();
        for (case, _) in &jobs {
            chapters
                .entry((&case.subject, &case.scenario.chapter))
                .or_default()
                .0 += 1;
        }
        let mut results = BTreeMap::new();
        self.run_concurrently(&jobs, |index, result| {
            results.insert(index, result);
            let case = jobs[index].0;
            let (size, done) = chapters
                .entry((&case.subject, &case.scenario.chapter))
                .or_default();
            done.push(index);
            on_progress(Progress {
                latest: &results[&index],
                done: results.len(),
                total: jobs.len(),
                finished_chapter: (done.len() == *size)
                    .then(|| done.iter().map(|i| &results[i]).collect()),
            });
        });
        let ran = |subject: &&Subject| cases.iter().any(|case| case.subject == subject.name());
        Ok(Report {
            format: Report::FORMAT,
            spec_version: busproof_spec::VERSION.to_owned(),
            spec_digest: self.spec.digest.clone(),
            strict: self.brokers.settings().strict,
            wall_ms: began.elapsed().as_millis() as u64,
            brokers: self
                .brokers
                .provisioned()
                .iter()
                .map(|b| BrokerUsed::from(&**b))
                .collect(),
            subjects: self
                .subjects
                .iter()
                .filter(ran)
                .map(|s| s.description().clone())
                .collect(),
            results: results.into_values().collect(),
        })
    }

    /// Each broker has its own queue of jobs, so nothing waits for a broker that it does not need.
    fn run_concurrently(&self, jobs: &[(&Case, u32)], mut collect: impl FnMut(usize, CaseResult)) {
        let mut queues: BTreeMap<Option<BrokerKind>, Mutex<Vec<usize>>> = BTreeMap::new();
        for (index, (case, _)) in jobs.iter().enumerate().rev() {
            queues
                .entry(case.broker())
                .or_default()
                .get_mut()
                .push(index);
        }
        let (sender, results) = mpsc::channel();
        std::thread::scope(|scope| {
            for (broker, queue) in &queues {
                let workers = broker.map_or(Self::AT_ONCE, |_| Self::AT_ONCE_ON_A_BROKER);
                let workers = workers.min(queue.lock().len());
                for sender in vec![sender.clone(); workers] {
                    let next = move || queue.lock().pop();
                    scope.spawn(move || {
                        while let Some(index) = next() {
                            let (case, repetition) = jobs[index];
                            let result = case.run(&self.brokers, self.patience);
                            let _ = sender.send((
                                index,
                                CaseResult {
                                    repetition,
                                    ..result
                                },
                            ));
                        }
                    });
                }
            }
            drop(sender);
            results
                .iter()
                .for_each(|(index, result)| collect(index, result));
        });
    }

    pub(crate) fn cases(&self, selection: &Selection) -> Result<Vec<Case>, SelectionError> {
        let chapters = self
            .spec
            .chapters
            .iter()
            .map(|chapter| chapter.name.as_str());
        check_known("chapter", &selection.chapters, chapters)?;
        check_known(
            "subject",
            &selection.subjects,
            self.subjects.iter().map(Subject::name),
        )?;
        let mut cases = Vec::new();
        for subject in &self.subjects {
            if is_among(&selection.subjects, subject.name()) {
                let scenarios = self.spec.scenarios().filter(|s| selection.matches(s));
                cases.extend(scenarios.filter_map(|s| Case::new(&self.spec, subject, s)));
            }
        }
        if cases.iter().all(Case::is_unsupported) {
            return Err(SelectionError::Empty);
        }
        Ok(cases)
    }
}

impl Selection {
    fn matches(&self, scenario: &Scenario) -> bool {
        let passes = |filter: &String| {
            scenario
                .requirements
                .iter()
                .any(|id| id.eq_ignore_ascii_case(filter))
                || scenario.path().contains(filter)
                || scenario.name.contains(filter)
        };
        is_among(&self.chapters, &scenario.chapter) && self.filter.as_ref().is_none_or(passes)
    }
}

fn is_among(selected: &[String], name: &str) -> bool {
    selected.is_empty() || selected.iter().any(|selected| selected == name)
}

fn check_known<'a>(
    what: &'static str,
    selected: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<(), SelectionError> {
    let known: Vec<_> = known.map(str::to_owned).collect();
    match selected.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(SelectionError::Unknown {
            what,
            name: name.clone(),
            known,
        }),
        None => Ok(()),
    }
}
