//! One scenario for one subject: whether it applies, and its result.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof_fixtures::{BrokerKind, Brokers, Source};
use busproof_spec::action::Endpoint;
use busproof_spec::{Action, Scenario, Spec, capability};

use crate::execute::{Job, execute, secret};
use crate::harness::{Description, Harness};
use crate::judge::{Judgement, judge};
use crate::report::{CaseResult, Evidence, Verdict};
use crate::subject::{Program, RUNNER_PROFILE, Subject};

#[derive(Clone)]
pub(crate) struct Case {
    pub subject: String,
    pub scenario: Arc<Scenario>,
    route: Route,
    runner: Option<Program>,
}

#[derive(Clone)]
enum Route {
    Through(Description, Arc<dyn Harness>),
    /// It does not run, for this reason, and has this verdict.
    Nowhere(Verdict, String),
}

impl Case {
    /// None where the scenario is no part of this subject's result at all.
    pub fn new(spec: &Spec, subject: &Subject, scenario: &Scenario) -> Option<Self> {
        let about_the_runner = scenario.profile == RUNNER_PROFILE;
        (about_the_runner == subject.runner.is_some()).then(|| Self {
            subject: subject.name().to_owned(),
            scenario: Arc::new(scenario.clone()),
            route: route(spec, subject, scenario),
            runner: subject.runner.clone(),
        })
    }

    pub fn is_unsupported(&self) -> bool {
        matches!(self.route, Route::Nowhere(Verdict::Unsupported, _))
    }

    /// The broker that it must wait for.
    pub fn broker(&self) -> Option<BrokerKind> {
        let Route::Through(description, _) = &self.route else {
            return None;
        };
        let lends = self.runs_with(Endpoint::Live) || self.runs_with(Endpoint::Own);
        description.broker.or(lends.then_some(BrokerKind::RabbitMq))
    }

    fn runs_with(&self, endpoint: Endpoint) -> bool {
        let mut actions = self.scenario.steps.iter().map(|step| &step.action);
        actions.any(|action| matches!(action, Action::Run(run) if run.endpoint == Some(endpoint)))
    }

    pub fn run(&self, brokers: &Brokers, patience: Duration) -> CaseResult {
        let (description, harness) = match &self.route {
            Route::Through(description, harness) => (description.clone(), harness.clone()),
            Route::Nowhere(verdict, reason) => return self.result(*verdict, reason.clone()),
        };
        let broker = match self.broker().map(|kind| brokers.get(kind)).transpose() {
            Ok(Some(broker))
                if broker.source() == Source::External && self.runs_with(Endpoint::Own) =>
            {
                let reason = "it starts a broker, and this run was told to use an external one";
                return self.result(Verdict::Unsupported, reason.to_owned());
            }
            Ok(Some(broker))
                if self.scenario.needs.contains(capability::LOGIN) && secret(&broker).is_none() =>
            {
                let reason = "it needs `login`, and this run's broker takes no password";
                return self.result(Verdict::Unsupported, reason.to_owned());
            }
            Ok(broker) => broker,
            Err(error) if error.is_skip(brokers.settings()) => {
                return self.result(Verdict::Skipped, error.to_string());
            }
            Err(error) => return self.result(Verdict::Error, error.to_string()),
        };
        let own_witness = broker.is_none() && description.can(capability::QUEUES);
        let began = Instant::now();
        let history = execute(Job {
            scenario: self.scenario.clone(),
            harness,
            description,
            broker,
            runner: self.runner.clone(),
            patience,
        });
        let result = match judge(&self.scenario, &history) {
            Judgement::Passed => self.result(Verdict::Passed, None),
            Judgement::Failed(finding) => {
                let reason = format!(
                    "expected: {}; observed: {}",
                    finding.expected, finding.observed
                );
                CaseResult {
                    finding: Some(finding),
                    ..self.result(Verdict::Failed, reason)
                }
            }
            Judgement::Unsupported(why) if !self.scenario.refusable => {
                self.result(Verdict::Failed, format!("this may not be refused: {why}"))
            }
            Judgement::Unsupported(why) => self.result(Verdict::Unsupported, why),
            Judgement::Inconclusive(why) => self.result(Verdict::Error, why),
        };
        CaseResult {
            ms: began.elapsed().as_millis() as u64,
            evidence: Some(if own_witness {
                Evidence::Subject
            } else {
                Evidence::Suite
            }),
            history,
            ..result
        }
    }

    fn result(&self, verdict: Verdict, reason: impl Into<Option<String>>) -> CaseResult {
        let scenario = &self.scenario;
        CaseResult {
            scenario: scenario.id.clone(),
            example: scenario.example.clone(),
            name: scenario.name.clone(),
            chapter: scenario.chapter.clone(),
            file: scenario.file.clone(),
            requirements: scenario.requirements.clone(),
            subject: self.subject.clone(),
            repetition: 1,
            verdict,
            reason: reason.into(),
            ms: 0,
            evidence: None,
            finding: None,
            history: Vec::new(),
        }
    }
}

fn route(spec: &Spec, subject: &Subject, scenario: &Scenario) -> Route {
    let description = subject.description();
    if !description.profiles.contains(&scenario.profile) {
        let reason = format!("the profile `{}` is not claimed", scenario.profile);
        return Route::Nowhere(Verdict::Unsupported, reason);
    }
    let able = |row: &Scenario| {
        let mut harnesses = subject.harnesses.iter();
        harnesses.find(|(description, _)| row.needs.iter().all(|need| description.can(need)))
    };
    if let Some((description, harness)) = able(scenario) {
        return Route::Through(description.clone(), harness.clone());
    }
    let missing = scenario.needs.iter().filter(|need| !description.can(need));
    let missing: Vec<_> = missing.map(|name| format!("`{name}`")).collect();
    let reason = format!("it needs {}", missing.join(", "));
    let mut rows = spec.scenarios().filter(|row| row.file == scenario.file);
    if scenario.core && !rows.any(|row| able(row).is_some()) {
        let profile = &scenario.profile;
        let reason =
            format!("this is in the core of `{profile}`, which the subject claims, and {reason}");
        return Route::Nowhere(Verdict::Failed, reason);
    }
    Route::Nowhere(Verdict::Unsupported, reason)
}
