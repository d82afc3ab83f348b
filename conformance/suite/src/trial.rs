use libtest_mimic::{Completion, Trial};

use crate::report::{Verdict, explain};
use crate::{Runner, Selection, SelectionError};

/// One named test, `subject::chapter::scenario::example`, for each scenario that a subject
/// supports. Hand them to [`libtest_mimic::run`] in a test with `harness = false`.
///
/// A test whose broker is missing shows as ignored, with the reason, and fails in strict mode.
pub fn trials(runner: &Runner) -> Result<Vec<Trial>, SelectionError> {
    let cases = runner.cases(&Selection::default())?.into_iter();
    let trials = cases.filter(|case| !case.is_unsupported()).map(|case| {
        let name = format!("{}::{}", case.subject, case.scenario.path());
        let rerun = format!("cargo test -- --exact {name}");
        let runner = runner.clone();
        Trial::ignorable_test(name, move || {
            let result = case.run(&runner.brokers, runner.patience);
            match result.verdict {
                Verdict::Passed => Ok(Completion::Completed),
                Verdict::Skipped | Verdict::Unsupported => {
                    Ok(Completion::ignored_with(result.reason.unwrap_or_default()))
                }
                Verdict::Failed | Verdict::Error => {
                    Err(explain(&runner.spec, &result, &rerun).into())
                }
            }
        })
    });
    Ok(trials.collect())
}
