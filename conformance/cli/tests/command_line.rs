//! The `busproof` program as people run it. Strict-broker mode has a chapter of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use busproof_conformance::Program;
use busproof_conformance::driver::Driver;
use serde_json::Value;

const README: &str = "- **A-1** (MUST, `readiness`) It works. *Why:* It should.\n";
const SCENARIO: &str = "\
name: a started node is ready
requirements: [A-1]
nodes:
  worker: {}
steps:
  - health: { node: worker, ready: true }
";

struct Ran {
    status: i32,
    output: String,
    report: Value,
}

fn busproof(folder: &Path, arguments: &str) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_busproof"));
    command
        .current_dir(folder)
        .args(shlex::split(arguments).unwrap());
    let ended = command
        .env_clear()
        .env("BUSPROOF_BROKER_SOURCES", "none")
        .output()
        .unwrap();
    let report = fs::read(folder.join("target/conformance/report.json")).unwrap_or_default();
    Ran {
        status: ended.status.code().unwrap(),
        output: String::from_utf8([ended.stderr, ended.stdout].concat()).unwrap(),
        report: serde_json::from_slice(&report).unwrap_or_default(),
    }
}

fn write_spec(folder: &Path, scenario: &str) {
    let chapter = folder.join("my spec/sample");
    fs::create_dir_all(&chapter).unwrap();
    fs::write(chapter.join("README.md"), README).unwrap();
    fs::write(chapter.join("ready.yaml"), scenario).unwrap();
}

#[test]
fn a_bad_scenario_file_gives_its_place_and_cause_and_leaves_no_stale_report() {
    let folder = tempfile::tempdir().unwrap();
    write_spec(folder.path(), SCENARIO);
    let good = busproof(
        folder.path(),
        "conformance --spec 'my spec' --subject memory",
    );
    assert_eq!(
        (good.status, &good.report["results"][0]["verdict"]),
        (0, &"passed".into())
    );

    write_spec(
        folder.path(),
        &SCENARIO.replace("ready: true", "redy: true"),
    );
    let bad = busproof(
        folder.path(),
        "conformance --spec 'my spec' --subject memory",
    );
    assert_eq!((bad.status, bad.report), (2, Value::Null));
    let expected = "my spec/sample/ready.yaml:6: health.redy: unknown field `redy`";
    assert!(bad.output.contains(expected), "{}", bad.output);
}

#[test]
fn a_failure_exits_with_1_and_prints_a_command_that_reruns_it() {
    let folder = tempfile::tempdir().unwrap();
    write_spec(
        folder.path(),
        &SCENARIO.replace("ready: true", "ready: false"),
    );
    let first = busproof(
        folder.path(),
        "conformance --spec 'my spec' --subject memory --subject rest",
    );
    assert_eq!(first.status, 1);
    assert!(
        first
            .output
            .contains("my spec/sample/ready.yaml:6 (health)"),
        "{}",
        first.output
    );
    let mut lines = first.output.lines();
    let rerun = lines
        .find_map(|line| line.split_once("cargo xtask "))
        .unwrap()
        .1;
    let again = busproof(folder.path(), rerun);
    assert_eq!(
        (
            again.status,
            again.report["results"].as_array().unwrap().len()
        ),
        (1, 1)
    );
}

#[test]
fn bad_usage_and_empty_selections_exit_with_2() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    for (arguments, cause) in [
        (
            "conformance --subject kafkaa",
            "choose from: memory, rest, grpc, mcp, zeromq, rabbitmq, kafka, runner",
        ),
        ("conformance --chapter drain", "there is no chapter `drain`"),
        ("conformance --filter no-such-thing", "matches no scenario"),
        (
            "conformance --subject rest --chapter dead-lettering",
            "matches no scenario",
        ),
        ("conformance --repeat 0", "--repeat"),
        ("conformance --spec missing", "missing: No such file"),
        ("conformance --out file/out", "cannot write to `file/out`"),
        ("driver memory", "started by the suite"),
    ] {
        let ran = busproof(folder.path(), arguments);
        assert_eq!(ran.status, 2, "{arguments}: {}", ran.output);
        assert!(ran.output.contains(cause), "{arguments}: {}", ran.output);
    }
}

#[test]
fn the_reference_passes_with_a_process_for_every_node() {
    let folder = tempfile::tempdir().unwrap();
    let ran = busproof(
        folder.path(),
        "conformance --driver --subject memory --subject rest",
    );
    assert_eq!(ran.status, 0, "{}", ran.output);
    let results = ran.report["results"].as_array().unwrap();
    for subject in ["memory", "rest"] {
        let passed = results
            .iter()
            .filter(|r| r["subject"] == subject && r["verdict"] == "passed");
        assert!(passed.count() >= 40, "{}", ran.output);
    }
}

#[test]
fn a_program_that_is_no_driver_gets_one_clear_error() {
    let error = |program| Driver::new(program).unwrap_err().to_string();
    let missing = error(Program::new("/nonexistent/driver", [""; 0]));
    assert!(
        missing.contains("`/nonexistent/driver` could not be started"),
        "{missing}"
    );
    let exits = error(Program::new("sh", ["-c", "exit 7"]));
    assert!(
        exits.contains("ended before it connected (exit status: 7)"),
        "{exits}"
    );
}

#[test]
fn a_long_run_fits_in_few_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    write_spec(
        folder.path(),
        &SCENARIO.replace(
            "nodes:\n  worker: {}",
            "channels: { a: event }\nnodes:\n  worker: { handles: [a] }",
        ),
    );
    let script =
        "ulimit -n 512 && exec \"$0\" conformance --spec 'my spec' --subject memory --repeat 400";
    let mut shell = Command::new("sh");
    shell
        .current_dir(folder.path())
        .args(["-c", script, env!("CARGO_BIN_EXE_busproof")]);
    let ended = shell.output().unwrap();
    assert!(
        ended.status.success(),
        "{}",
        String::from_utf8_lossy(&ended.stdout)
    );
}
