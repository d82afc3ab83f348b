//! What a run looks like on a terminal, in `report.json` and in `junit.xml`.

mod common;

use busproof_conformance::harness::{BrokerKind, Command, Report as NodeReport};
use busproof_conformance::report::{Report, junit, summary};
use busproof_conformance::{Runner, Selection};
use common::{runner, scenario, subject};

/// A run with every verdict, and with the times taken out.
fn sample(strict: bool) -> (Runner, Report) {
    let steps = [
        "send: { from: worker, channel: orders, id: m1 }",
        "handle: { id: m1, then: fail }",
        "attempts: { id: m1, count: 1 }",
    ];
    let commands = scenario("worker", &steps).replace("orders: event", "orders: command");
    let scenarios = [
        ("events", scenario("worker", &steps)),
        ("commands", commands),
    ];
    let good = subject("good", &["events", "commands"], |_, _| false);
    let bad = subject("bad", &["events"], |command, reporter| {
        if let Command::HandlerEnd { .. } = command {
            let text = "\u{1b}[2J<b>again</b> & ]]> \u{0}again".to_owned();
            reporter.report(NodeReport::Log { text });
            reporter.report(common::entered(2, "m1"));
        }
        false
    });
    let mut absent = subject("absent", &["events", "commands"], |_, _| false);
    absent.description.broker = Some(BrokerKind::RabbitMq);
    let runner = runner(&scenarios, vec![good, bad, absent], strict);
    let mut report = runner.run(&Selection::default(), |_| {}).unwrap();
    report.wall_ms = 1234;
    for result in &mut report.results {
        result.ms = 7;
        result.history.iter_mut().for_each(|entry| entry.ms = 3);
    }
    (runner, report)
}

#[test]
fn console() {
    let (runner, report) = sample(false);
    insta::assert_snapshot!(summary(&runner.spec, &report, |result| format!(
        "rerun {}",
        result.path()
    )));
    assert_eq!(report.exit_status(), 1);
}

#[test]
fn console_in_strict_mode() {
    let (runner, mut report) = sample(true);
    report.results.retain(|result| result.subject != "bad");
    insta::assert_snapshot!(summary(&runner.spec, &report, |_| String::new()));
    assert_eq!(report.exit_status(), 3);
}

#[test]
fn report_json() {
    insta::assert_snapshot!(serde_json::to_string_pretty(&sample(false).1).unwrap());
}

#[test]
fn junit_xml() {
    insta::assert_snapshot!(junit(&sample(false).1).unwrap());
}

#[test]
fn progress_counts_every_repetition_and_closes_each_chapter_once() {
    let (runner, _) = sample(false);
    let selection = Selection {
        subjects: vec!["good".to_owned(), "bad".to_owned()],
        repeat: 3,
        ..Selection::default()
    };
    let (mut counts, mut chapters) = (Vec::new(), Vec::new());
    let report = runner.run(&selection, |progress| {
        counts.push((progress.done, progress.total));
        chapters.extend(progress.finished_chapter.map(|results| results.len()));
    });
    assert_eq!(counts, Vec::from_iter((1..=12).map(|done| (done, 12))));
    assert_eq!(chapters, [6, 6]);
    let repetitions = report
        .unwrap()
        .results
        .iter()
        .map(|r| r.repetition)
        .sum::<u32>();
    assert_eq!(repetitions, 4 * (1 + 2 + 3));
}
