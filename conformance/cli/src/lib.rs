//! The `busproof` program: the reference subjects, the runner's command line, and the driver.

mod conformance;
mod progress;
pub mod subjects;

use std::ffi::OsString;
use std::process::ExitCode;

use busproof_conformance::driver::{self, DriverError};
use clap::Parser;

use self::subjects::Reference;

/// An executable specification of how a messaging service behaves when things go wrong.
#[derive(Parser)]
#[command(name = "busproof", version)]
enum Command {
    /// Holds the reference bus, and this runner, to the specification.
    ///
    /// Exit status: 0 nothing failed; 1 a scenario failed; 2 bad usage, a bad specification, or a
    /// selection that matches nothing; 3 a required broker is unavailable, or the rig broke.
    Conformance(conformance::Options),
    /// Serves one node of the reference bus as a driver. The runner starts this itself.
    Driver {
        /// The transport.
        subject: Reference,
    },
}

/// Why a command did not get as far as a result.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Variable(#[from] busproof_fixtures::SettingsError),
    #[error("the specification has mistakes:\n{0}")]
    Spec(#[from] busproof_conformance::spec::SpecError),
    #[error(transparent)]
    Selection(#[from] busproof_conformance::SelectionError),
    #[error(transparent)]
    Driver(#[from] DriverError),
    #[error("cannot write to `{}`: {}", .0.display(), .1)]
    Out(std::path::PathBuf, std::io::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    fn exit_status(&self) -> u8 {
        match self {
            Self::Variable(_) | Self::Spec(_) | Self::Selection(_) | Self::Out(..) => 2,
            Self::Driver(DriverError::NoSuite) => 2,
            Self::Driver(_) | Self::Io(_) => 3,
        }
    }
}

/// Runs the program with `arguments`, the first of which is its name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let outcome = match Command::parse_from(arguments) {
        Command::Conformance(options) => conformance::run(&options),
        Command::Driver { subject } => drive(subject),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        error.exit_status()
    }))
}

fn drive(subject: Reference) -> Result<u8, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let status = runtime.block_on(driver::serve(&subject.harness().in_own_process()))?;
    Ok(status.try_into().unwrap_or(1))
}
