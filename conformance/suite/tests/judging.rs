//! The verdicts that the runner gives to subjects that misbehave in known ways.

mod common;

use busproof_conformance::Selection;
use busproof_conformance::harness::{Command, Failure, Report, SendOutcome};
use busproof_conformance::history::{Event, History};
use busproof_conformance::judge::{Judgement, judge};
use busproof_conformance::report::{CaseResult, Verdict, summary};
use busproof_conformance::spec::action::{Ending, Fate};
use common::{Script, entered, runner, scenario, subject};

const SEND: &str = "send: { from: worker, channel: orders, id: m1 }";
const HANDLE: &str = "handle: { id: m1 }";

fn run(capabilities: &[&str], scenarios: &[(&str, String)], script: Script) -> Vec<CaseResult> {
    let runner = runner(
        scenarios,
        vec![subject("scripted", capabilities, script)],
        false,
    );
    runner.run(&Selection::default(), |_| {}).unwrap().results
}

/// The check that fails, if any.
fn failing_check(capabilities: &[&str], steps: &[&str], script: Script) -> Option<String> {
    let capabilities = [&["events"], capabilities].concat();
    let result = run(&capabilities, &[("one", scenario("worker", steps))], script).remove(0);
    assert!(
        matches!(result.verdict, Verdict::Passed | Verdict::Failed),
        "{result:?}"
    );
    result.finding.map(|finding| finding.check)
}

#[test]
fn a_subject_that_hangs_or_panics_costs_one_scenario() {
    let on = |node: &str| scenario(node, &[&format!("stop: {{ node: {node} }}")]);
    let sending = |id: &str| scenario("worker", &[&SEND.replace("m1", id)]);
    let scenarios = [
        ("a-hangs-in-launch", on("hangs")),
        ("b-panics-in-launch", on("panics")),
        ("c-blocks-the-thread", sending("blocks")),
        ("d-panics-in-a-command", sending("panics")),
        ("e-exits", sending("exits")),
        ("f-says-nothing", sending("silent")),
        ("g-never-stops-talking", sending("babbles")),
        ("h-refuses-the-plan", on("unsupported")),
        ("i-cannot-be-launched", on("unlaunchable")),
        ("j-behaves", scenario("worker", &[SEND, HANDLE])),
    ];
    let results = run(&["events"], &scenarios, |command, reporter| {
        let Command::Send(message) = command else {
            return false;
        };
        match message.token.id() {
            "blocks" => loop {
                std::thread::park();
            },
            "panics" => std::panic::resume_unwind(Box::new("boom".to_owned())),
            "exits" => reporter.report(Report::Exited { status: Some(101) }),
            "babbles" => (0..150_000).for_each(|_| reporter.report(Report::Disposed)),
            "silent" => {}
            _ => return false,
        }
        true
    });
    let lines = results
        .iter()
        .map(|r| format!("{} {:?}: {:?}", r.scenario, r.verdict, r.reason));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_message_that_nobody_sent_breaks_an_invariant() {
    let invents: Script = |command, reporter| {
        if let Command::HandlerEnd { .. } = command {
            reporter.report(entered(9, "m9"));
        }
        false
    };
    assert_eq!(failing_check(&[], &[SEND, HANDLE], |_, _| false), None);
    assert_eq!(
        failing_check(&[], &[SEND, HANDLE], invents).unwrap(),
        "nothing is invented"
    );
}

#[test]
fn a_handler_that_begins_after_the_stop_breaks_an_invariant() {
    let (stop, start) = ("stop: { node: worker }", "start: { node: worker }");
    assert_eq!(failing_check(&[], &[stop, start, SEND], |_, _| false), None);
    let check = failing_check(&[], &[stop, SEND], |_, _| false);
    assert_eq!(check.unwrap(), "no handler starts after a stop");
}

#[test]
fn a_send_that_escapes_its_handler_breaks_an_invariant_only_if_deferral_is_declared() {
    let steps = [
        SEND,
        "send: { from: worker, by: m1, channel: orders, id: m2 }",
    ];
    assert_eq!(failing_check(&[], &steps, |_, _| false), None);
    let check = failing_check(&["deferred-sends"], &steps, |_, _| false);
    assert_eq!(check.unwrap(), "a failed handler sends nothing");
}

#[test]
fn overtaking_within_a_key_breaks_an_invariant() {
    let keyed = |id: &str, key: &str| {
        format!("send: {{ from: worker, channel: orders, id: {id}, key: {key} }}")
    };
    let check = |steps: &[&str]| failing_check(&["ordered-keys"], steps, |_, _| false);
    assert_eq!(check(&[&keyed("m1", "a"), &keyed("m2", "b")]), None);
    assert_eq!(check(&[&keyed("m1", "a"), HANDLE, &keyed("m2", "a")]), None);
    assert_eq!(
        check(&[&keyed("m1", "a"), &keyed("m2", "a")]).unwrap(),
        "declared order holds"
    );
}

#[test]
fn a_confirmed_message_that_is_nowhere_breaks_an_invariant() {
    assert_eq!(
        failing_check(&["http"], &[SEND, HANDLE], |_, _| false),
        None
    );
    let check = failing_check(
        &["http"],
        &[SEND, "handle: { id: m1, then: fail }"],
        |_, _| false,
    );
    assert_eq!(check.unwrap(), "nothing confirmed is lost");
}

#[test]
fn a_refused_message_that_is_handled_breaks_an_invariant() {
    let fails: Script = |command, reporter| {
        let Command::Send(message) = command else {
            return false;
        };
        let fate = match message.padding {
            0 => Fate::Refused,
            _ => Fate::Unknown,
        };
        let outcome = SendOutcome::Failed(Failure {
            kind: Ending::Transport,
            text: String::new(),
            code: None,
            message: None,
            retryable: None,
            details: Default::default(),
            fate: Some(fate),
        });
        let token = message.token.clone();
        reporter.report(Report::Sent { token, outcome });
        false
    };
    let check = |more: &str| {
        let send = SEND.replace("m1", &format!("m1, wait: false{more}"));
        failing_check(&[], &[&send, "outcome: { id: m1, is: any }", HANDLE], fails)
    };
    assert_eq!(check(", padding: 1"), None);
    assert_eq!(check("").unwrap(), "what is refused is not delivered");
}

#[test]
fn handling_everything_can_insist_on_an_order_and_on_every_message() {
    let send = SEND.replace("m1", "m1..3");
    let silent = SEND.replace("m1", "silent");
    let check = |work: &str| {
        let work = format!("handle_all: {{ {work} }}");
        failing_check(&[], &[&send, &silent, &work], |_, _| false)
    };
    assert_eq!(check("ids: [m1..3], in_order: true"), None);
    assert_eq!(check("ids: [m3, m1]"), None);
    for work in [
        "ids: [m3, m1], in_order: true",
        "ids: [m1, silent]",
        "ids: [m2], failing: [m2]",
    ] {
        assert_eq!(check(work).unwrap(), "handle_all", "{work}");
    }
}

#[test]
fn a_message_is_intact_only_with_its_filler_and_its_headers() {
    let check = |more: &str| {
        let send = SEND.replace("m1", &format!("m1{more}"));
        failing_check(
            &[],
            &[&send, "entered: { id: m1, intact: true }"],
            |_, _| false,
        )
    };
    assert_eq!(check(""), None);
    assert_eq!(check(", padding: 1").unwrap(), "entered");
    assert_eq!(check(", header_padding: 1").unwrap(), "entered");
}

#[test]
fn something_that_comes_too_soon_fails_its_step() {
    let steps = ["stop: { node: worker }\n    not_before: 10s"];
    assert_eq!(failing_check(&[], &steps, |_, _| false).unwrap(), "stopped");
}

#[test]
fn a_claimed_profile_cannot_go_without_its_core() {
    let plain = scenario("worker", &[SEND]);
    let rows = "core: true\nexamples:\n  event: { kind: event }\n  command: { kind: command }\n";
    let scenarios = [
        (
            "core",
            rows.to_owned() + &plain.replace("orders: event", "orders: $kind"),
        ),
        ("other", plain),
    ];
    let verdicts = |capabilities| {
        let results = run(capabilities, &scenarios, |_, _| false);
        results
            .iter()
            .map(|result| result.verdict)
            .collect::<Vec<_>>()
    };
    use Verdict::{Failed, Passed, Unsupported};
    assert_eq!(verdicts(&[]), [Failed, Failed, Unsupported]);
    assert_eq!(verdicts(&["commands"]), [Unsupported, Passed, Unsupported]);
}

#[test]
fn a_verdict_can_be_recomputed_from_the_stored_history_and_from_no_less() {
    let window = "running: { id: m1 }\n    throughout: 50ms";
    let scenarios = [("one", scenario("worker", &[SEND, window, HANDLE]))];
    let runner = runner(
        &scenarios,
        vec![subject("scripted", &["events"], |_, _| false)],
        false,
    );
    let folder = tempfile::tempdir().unwrap();
    runner
        .run(&Selection::default(), |_| {})
        .unwrap()
        .write(folder.path())
        .unwrap();
    let stored = std::fs::read(folder.path().join("histories.jsonl")).unwrap();
    let history: History = serde_json::from_slice(&stored).unwrap();
    let scenario = runner.spec.scenarios().next().unwrap();
    assert_eq!(judge(scenario, &history), Judgement::Passed);

    for length in 0..history.len() {
        assert_ne!(judge(scenario, &history[..length]), Judgement::Passed);
    }
    let mut unheard = history.clone();
    unheard.retain(|entry| !matches!(entry.event, Event::Heard(_, Report::Entered { .. })));
    assert!(matches!(judge(scenario, &unheard), Judgement::Failed(_)));
    let mut hurried = history;
    hurried.iter_mut().for_each(|entry| entry.ms = 0);
    assert!(matches!(judge(scenario, &hurried), Judgement::Failed(_)));
}

#[test]
fn a_refused_plan_is_shown_and_is_never_a_clean_run() {
    let refused = scenario("unsupported", &["stop: { node: unsupported }"]);
    let scenarios = [
        ("a", refused.clone()),
        ("b", format!("refusable: false\n{refused}")),
    ];
    let runner = runner(
        &scenarios,
        vec![subject("scripted", &["events"], |_, _| false)],
        false,
    );
    let mut report = runner.run(&Selection::default(), |_| {}).unwrap();
    assert_eq!(report.results.pop().unwrap().verdict, Verdict::Failed);
    assert_eq!(report.exit_status(), 2);
    let shown = summary(&runner.spec, &report, |_| String::new());
    assert!(
        shown.contains("REFUSED (1): the subject does not support this node"),
        "{shown}"
    );
}

#[test]
fn a_forbidden_log_entry_counts_even_after_its_step() {
    let steps = ["logged: { node: worker, without: [secret] }", SEND];
    let check = failing_check(&["logs"], &steps, |command, reporter| {
        if let Command::Send(_) = command {
            reporter.report(Report::Log {
                text: "the SECRET is out".to_owned(),
            });
        }
        false
    });
    assert_eq!(check.unwrap(), "logged");
}
