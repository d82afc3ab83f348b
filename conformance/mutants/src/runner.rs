//! Faults in the runner.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{fs, io};

/// What a broken runner does wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerFault {
    /// It never reads the variable that asks for strict mode.
    IgnoresStrictMode,
    /// Its report shows a scenario that did not run as passed.
    SkipsCountAsPasses,
}

impl RunnerFault {
    /// The fault with this [`name`](Self::name).
    pub fn named(name: &OsString) -> Option<Self> {
        let all = [Self::IgnoresStrictMode, Self::SkipsCountAsPasses];
        all.into_iter().find(|fault| name == fault.name())
    }

    /// The argument that selects it.
    pub fn name(self) -> &'static str {
        match self {
            Self::IgnoresStrictMode => "runner-ignores-strict-mode",
            Self::SkipsCountAsPasses => "runner-counts-skips-as-passes",
        }
    }

    /// Runs `busproof conformance` with `arguments`, and with this fault.
    pub fn run(self, arguments: &[OsString]) -> io::Result<ExitCode> {
        let mut runner = Command::new(std::env::current_exe()?);
        runner.arg("conformance").args(arguments);
        if self == Self::IgnoresStrictMode {
            runner.env_remove(busproof_fixtures::STRICT_VARIABLE);
        }
        let status = runner
            .status()?
            .code()
            .and_then(|code| u8::try_from(code).ok());
        let out = arguments
            .iter()
            .skip_while(|argument| *argument != "--out")
            .nth(1);
        if let (Self::SkipsCountAsPasses, Some(out)) = (self, out) {
            let report = Path::new(out).join("report.json");
            fs::write(
                &report,
                fs::read_to_string(&report)?.replace("\"skipped\"", "\"passed\""),
            )?;
        }
        Ok(status.map_or(ExitCode::FAILURE, ExitCode::from))
    }
}
