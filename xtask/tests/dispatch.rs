//! What xtask asks of cargo, seen through a stand-in for it.
#![cfg(unix)]

use std::{
    env,
    process::{Command, Output},
};

fn xtask(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let cargo = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stubs/cargo");
    command.args(arguments).env("CARGO", cargo);
    command
}

fn lines(output: &Output) -> Vec<&str> {
    str::from_utf8(&output.stdout).unwrap().lines().collect()
}

#[test]
fn arguments_directory_and_status_pass_through() {
    let directory = env::temp_dir().canonicalize().unwrap();
    let mut command = xtask(&["conformance", "--filter", "two words", "--help"]);
    let output = command.current_dir(&directory).output().unwrap();

    let call = "[run][--package][busproof-cli][--bin][busproof][--]\
                [conformance][--filter][two words][--help]";
    assert_eq!(lines(&output)[..2], [call, directory.to_str().unwrap()]);
    assert_eq!(output.status.code(), Some(42));
}

#[test]
fn only_the_users_cargo_variables_reach_the_inner_cargo() {
    let output = xtask(&["brokers", "up"])
        .env("CARGO_PKG_NAME", "xtask")
        .env("CARGO_MANIFEST_DIR", "xtask")
        .env("CARGO_TARGET_DIR", "elsewhere")
        .output()
        .unwrap();

    let lines = lines(&output);
    assert!(lines.contains(&"CARGO_TARGET_DIR=elsewhere"));
    assert!(!lines.contains(&"CARGO_PKG_NAME=xtask"));
    assert!(!lines.contains(&"CARGO_MANIFEST_DIR=xtask"));
}

#[test]
fn its_own_exit_statuses() {
    let status = |command: &mut Command| command.output().unwrap().status.code();
    assert_eq!(status(&mut xtask(&["--help"])), Some(0));
    assert_eq!(status(&mut xtask(&[])), Some(2));
    assert_eq!(status(&mut xtask(&["frobnicate"])), Some(2));
    let without_cargo = status(xtask(&["brokers"]).env("CARGO", "/no/such/cargo"));
    assert_eq!(without_cargo, Some(3));
}
