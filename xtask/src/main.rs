//! Repository chores. Each is a program elsewhere in the workspace; this only builds and calls
//! it, and has no dependencies so that it is quick to compile.

use std::{
    env,
    ffi::OsStr,
    io::{self, Write},
    process::{Command, ExitCode},
};

struct Task {
    name: &'static str,
    summary: &'static str,
    package: &'static str,
    program: &'static str,
    /// Goes before the user's arguments.
    subcommand: Option<&'static str>,
}

const TASKS: &[Task] = &[
    Task {
        name: "conformance",
        summary: "Run the specification against the reference subjects",
        package: "busproof-cli",
        program: "busproof",
        subcommand: Some("conformance"),
    },
    Task {
        name: "brokers",
        summary: "Install, start or stop the brokers that tests use",
        package: "busproof-fixtures",
        program: "busproof-brokers",
        subcommand: None,
    },
];

const BAD_USAGE: u8 = 2;
const INFRASTRUCTURE_FAILURE: u8 = 3;

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    let Some(name) = arguments.next() else {
        eprint!("{}", usage());
        return ExitCode::from(BAD_USAGE);
    };
    if matches!(name.to_str(), Some("help" | "--help" | "-h")) {
        let _ = io::stdout().write_all(usage().as_bytes());
        return ExitCode::SUCCESS;
    }
    let Some(task) = TASKS.iter().find(|task| name == task.name) else {
        eprint!("error: there is no task {name:?}\n\n{}", usage());
        return ExitCode::from(BAD_USAGE);
    };

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .args(["run", "--package", task.package, "--bin", task.program])
        .arg("--")
        .args(task.subcommand)
        .args(arguments);
    for (variable, _) in env::vars_os().filter(|(variable, _)| describes_xtask(variable)) {
        cargo.env_remove(variable);
    }
    hand_over(cargo).unwrap_or_else(|error| {
        eprintln!("error: cannot run cargo: {error}");
        ExitCode::from(INFRASTRUCTURE_FAILURE)
    })
}

fn usage() -> String {
    let mut text = "Usage: cargo xtask <TASK> [ARGS]...\n\nTasks:\n".to_owned();
    for Task { name, summary, .. } in TASKS {
        text += &format!("  {name:<13}{summary}\n");
    }
    text + "\nEach task takes --help.\n"
}

/// Whether the outer `cargo run` set this variable about our own package. Some build scripts
/// watch these, and would rebuild on every switch between `cargo build` and a task. The user's
/// own, such as `CARGO_TARGET_DIR`, must stay.
fn describes_xtask(variable: &OsStr) -> bool {
    let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_"];
    variable.to_str().is_some_and(|name| {
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            || matches!(name, "CARGO_CRATE_NAME" | "CARGO_PRIMARY_PACKAGE")
    })
}

/// Becomes the command, so that signals and the exit status need no relaying.
#[cfg(unix)]
fn hand_over(mut command: Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> io::Result<ExitCode> {
    let code = command
        .status()?
        .code()
        .and_then(|code| code.try_into().ok());
    Ok(ExitCode::from(code.unwrap_or(INFRASTRUCTURE_FAILURE)))
}
