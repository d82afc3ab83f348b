//! The whole specification under `cargo test`: one test for each subject and scenario.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use busproof_conformance::spec::Spec;
use busproof_conformance::{Runner, trials};
use busproof_fixtures::{Brokers, Settings};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = libtest_mimic::Arguments::from_args();
    // Scenarios mostly wait, so one for each core would leave the machine idle.
    arguments.test_threads.get_or_insert(8);
    let settings = Settings::from_env().map_err(|error| error.to_string())?;
    let brokers = Arc::new(Brokers::new(settings, |news| eprintln!("{news}")));
    let subjects = busproof_cli::subjects::all(env!("CARGO_BIN_EXE_busproof").as_ref(), false)?;
    let runner = Runner::new(Spec::embedded()?, subjects, brokers);
    let conclusion = libtest_mimic::run(&arguments, trials(&runner)?);
    runner.brokers.shut_down();
    Ok(conclusion.exit_code())
}
