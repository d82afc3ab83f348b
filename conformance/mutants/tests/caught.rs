//! Every mutant fails its scenario, at the step that is about its fault.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use busproof_conformance::report::Verdict;
use busproof_conformance::spec::Spec;
use busproof_conformance::{Runner, Selection};
use busproof_fixtures::{Brokers, Settings};
use busproof_mutants::Mutant;
use libtest_mimic::{Completion, Failed, Trial};

fn check(mutant: Mutant, spec: Spec, brokers: Arc<Brokers>) -> Result<Completion, Failed> {
    let mut runner = Runner::new(spec, vec![mutant.subject], brokers);
    // Most of these wait in vain for something. Some first wait for a Kafka session to end.
    runner.patience = Duration::from_secs(if mutant.scenario.starts_with("kafka::") {
        10
    } else {
        5
    });
    let filter = Some(mutant.scenario.to_owned());
    let report = runner.run(
        &Selection {
            filter,
            ..Selection::default()
        },
        |_| {},
    )?;
    let result = report
        .results
        .iter()
        .find(|result| result.path() == mutant.scenario);
    let result = result.ok_or("there is no such scenario")?;
    match &result.finding {
        Some(finding) if finding.check == mutant.check => {
            assert!(
                finding
                    .requirements
                    .iter()
                    .any(|id| id == mutant.requirement),
                "{finding:?}"
            );
            assert_eq!(report.exit_status(), 1);
            Ok(Completion::Completed)
        }
        _ if result.verdict == Verdict::Skipped => Ok(Completion::ignored_with(
            result.reason.as_deref().unwrap_or_default(),
        )),
        finding => Err(format!("{:?}, at {finding:?}: {:?}", result.verdict, result.reason).into()),
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = libtest_mimic::Arguments::from_args();
    arguments.test_threads.get_or_insert(8);
    let settings = Settings::from_env().map_err(|error| error.to_string())?;
    let brokers = Arc::new(Brokers::new(settings, |news| eprintln!("{news}")));
    let spec = Spec::embedded()?;
    let mutants = busproof_mutants::all(env!("CARGO_BIN_EXE_busproof-mutants").as_ref());

    let mut counts = BTreeMap::from_iter(spec.chapters.iter().map(|c| (c.name.clone(), 0)));
    for mutant in &mutants {
        let chapter = mutant.scenario.split("::").next().unwrap_or_default();
        counts
            .entry(chapter.to_owned())
            .and_modify(|count| *count += 1);
    }
    let mut trials = vec![Trial::test("every-chapter-has-two-mutants", move || {
        assert!(counts.values().all(|count| *count >= 2), "{counts:?}");
        Ok(())
    })];
    trials.extend(mutants.into_iter().map(|mutant| {
        let (spec, brokers) = (spec.clone(), brokers.clone());
        let name = format!("{}::{}", mutant.requirement, mutant.name);
        Trial::ignorable_test(name, move || check(mutant, spec, brokers))
    }));
    let conclusion = libtest_mimic::run(&arguments, trials);
    brokers.shut_down();
    Ok(conclusion.exit_code())
}
