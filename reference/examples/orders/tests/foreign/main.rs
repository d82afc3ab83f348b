//! Runs each `test_*.py` beside this file, in which clients that share no code with busproof drive
//! the `orders` program.

use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use busproof_fixtures::BrokerKind::{self, Kafka, RabbitMq};
use busproof_fixtures::{Brokers, Settings};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/foreign");

/// Exits with the names of the modules that Python lacks.
const CHECK_MODULES: &str = "
import importlib.util, sys
needed = 'confluent_kafka grpc grpc_health mcp pika pytest pytest_timeout zmq'.split()
sys.exit(', '.join(name for name in needed if not importlib.util.find_spec(name)) or None)";

/// All use curl, if only to ask whether the service is ready. `together` is last, since it has to
/// wait for its turn on both brokers.
const SUITES: [(&str, &[BrokerKind]); 7] = [
    ("kafka", &[Kafka]),
    ("rabbitmq", &[RabbitMq]),
    ("mcp", &[]),
    ("curl", &[]),
    ("grpc", &[]),
    ("zeromq", &[]),
    ("together", &[RabbitMq, Kafka]),
];

fn main() {
    let settings = Settings::from_env().unwrap_or_else(|error| panic!("{error}"));
    let brokers = Arc::new(Brokers::new(settings, |news| eprintln!("{news}")));
    let trials = SUITES.map(|(name, kinds)| {
        let brokers = Arc::clone(&brokers);
        Trial::ignorable_test(name, move || run(name, kinds, &brokers))
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.into());
    brokers.shut_down();
    conclusion.exit();
}

fn run(suite: &str, kinds: &[BrokerKind], brokers: &Brokers) -> Result<Completion, Failed> {
    // Before the tools, so that strict mode requires the brokers even where a tool is missing.
    let mut endpoints = Vec::new();
    for &kind in kinds {
        match brokers.get(kind) {
            Ok(broker) => endpoints.push((variable(kind), broker.endpoint().to_owned())),
            Err(error) if error.is_skip(brokers.settings()) => {
                return Ok(Completion::ignored_with(error));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let python = match tools() {
        Ok(python) => python,
        Err(missing) if in_ci() => return Err(format!("CI is set, and {missing}").into()),
        Err(missing) => return Ok(Completion::ignored_with(missing)),
    };
    let _turns: Vec<_> = Result::from_iter(kinds.iter().map(|&kind| take_turn(kind)))?;
    // pytest bounds each test, and its fixtures end the services that they started.
    let output = Command::new(python)
        .args(["-B", "-m", "pytest", &format!("test_{suite}.py")])
        .current_dir(FOLDER)
        .env("ORDERS_PROGRAM", env!("CARGO_BIN_EXE_orders"))
        .envs(endpoints)
        .output()?;
    if !output.status.success() {
        let said = [output.stdout, output.stderr].concat();
        return Err(String::from_utf8_lossy(&said).into());
    }
    Ok(Completion::Completed)
}

fn variable(kind: BrokerKind) -> &'static str {
    match kind {
        RabbitMq => "ORDERS_AMQP",
        Kafka => "ORDERS_KAFKA",
    }
}

/// The example's queues and topics have fixed names, so two services on one broker would take each
/// other's requests. A file lock also holds off other test programs on this machine.
fn take_turn(kind: BrokerKind) -> std::io::Result<File> {
    let path = env::temp_dir().join(format!("busproof-orders-{kind:?}.lock"));
    let file = File::open(&path).or_else(|_| File::create(&path))?;
    file.lock()?;
    Ok(file)
}

fn in_ci() -> bool {
    env::var("CI").is_ok_and(|value| matches!(&*value.trim().to_lowercase(), "true" | "1"))
}

/// The Python to run, or else what is missing.
fn tools() -> Result<PathBuf, String> {
    const REMEDY: &str = "see reference/examples/orders/README.md";
    which::which("curl").map_err(|_| "curl is not on PATH")?;
    let python = python().ok_or("neither BUSPROOF_PYTHON nor HOME is set")?;
    let name = python.display();
    match Command::new(&python).args(["-c", CHECK_MODULES]).output() {
        Ok(check) if check.status.success() => Ok(python),
        Ok(check) => {
            let modules = String::from_utf8_lossy(&check.stderr);
            Err(format!("{name} lacks {}; {REMEDY}", modules.trim()))
        }
        Err(error) => Err(format!("cannot run {name}: {error}; {REMEDY}")),
    }
}

fn python() -> Option<PathBuf> {
    let path = |name| Some(PathBuf::from(env::var_os(name).filter(|v| !v.is_empty())?));
    let cache = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
    path("BUSPROOF_PYTHON").or(cache.map(|cache| cache.join("busproof/python/bin/python")))
}
