use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{CaseResult, Report, Verdict, timeline};

/// The report as JUnit XML, with a suite for each subject and chapter. What a subject does not
/// claim is left out, so that every `<skipped>` is something that should have run.
pub fn junit(report: &Report) -> Result<String, SerializeError> {
    let mut suites = IndexMap::<String, TestSuite>::new();
    for result in &report.results {
        let name = format!("{}::{}", result.subject, result.chapter);
        if let Some(mut case) = test_case(result) {
            case.set_classname(&name);
            let suite = suites
                .entry(name)
                .or_insert_with_key(|name| TestSuite::new(name));
            suite.add_test_case(case);
        }
    }
    let mut xml = quick_junit::Report::new("busproof");
    xml.set_time(Duration::from_millis(report.wall_ms));
    xml.add_test_suites(suites.into_values());
    xml.to_string()
}

fn test_case(result: &CaseResult) -> Option<TestCase> {
    let mut status = match result.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Unsupported if result.was_refused() => TestCaseStatus::skipped(),
        Verdict::Unsupported => return None,
    };
    if let Some(reason) = &result.reason {
        status.set_message(reason);
    }
    if let Some(finding) = &result.finding {
        status.set_type(finding.requirements.join(" "));
        status.set_description(timeline::lines(&result.history).join("\n"));
    }
    let name = match result.repetition {
        1 => result.path(),
        repetition => format!("{} #{repetition}", result.path()),
    };
    let mut case = TestCase::new(name, status);
    case.set_time(Duration::from_millis(result.ms));
    Some(case)
}
