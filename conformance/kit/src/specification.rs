//! A rig as a test program.

use std::error::Error;
use std::fmt::Display;
use std::process::ExitCode;
use std::sync::Arc;

use busproof_conformance::driver::Driver;
use busproof_conformance::spec::Spec;
use busproof_conformance::{Program, Runner, Subject, trials};
use busproof_fixtures::{Brokers, STRICT_VARIABLE, Settings};
use libtest_mimic::{Arguments, Completion, Trial};

use crate::BusHarness;

/// What a test of your own returns.
pub type TestResult = Result<(), Box<dyn Error + Send + Sync>>;

/// The whole specification as the `main` of a test with `harness = false`: one test, named
/// `subject::chapter::scenario::example`, for each scenario that applies.
///
/// It takes the usual arguments of `cargo test`. Scenarios on a broker that the suite provides are
/// skipped where there is none; for a broker of your own, see [`missing_broker`].
#[must_use = "it does nothing until it is run"]
pub struct Specification {
    subjects: Vec<Subject>,
    driver: Option<Program>,
    own_tests: Vec<Trial>,
}

impl Specification {
    /// For the bus over one rig's transport.
    pub fn new(rig: impl Into<BusHarness>) -> Self {
        Self::for_subjects(vec![Subject::new(rig.into())])
    }

    /// For any subjects, each under its own name.
    pub fn for_subjects(subjects: Vec<Subject>) -> Self {
        Self {
            subjects,
            driver: None,
            own_tests: Vec::new(),
        }
    }

    /// Adds the scenarios that send signals. `program` [drives](crate::drive) the same rig or, of
    /// several subjects, the first.
    pub fn driver(mut self, program: Program) -> Self {
        self.driver = Some(program);
        self
    }

    /// Adds a test of your own, which gets a Tokio runtime to itself.
    pub fn test(
        mut self,
        name: &str,
        test: impl Future<Output = TestResult> + Send + 'static,
    ) -> Self {
        self.own_tests.push(Trial::test(name, move || {
            Ok(tokio::runtime::Runtime::new()?.block_on(test)?)
        }));
        self
    }

    /// Runs the tests that the command line selects.
    pub fn run(self) -> ExitCode {
        self.try_run().unwrap_or_else(fail)
    }

    fn try_run(mut self) -> Result<ExitCode, Box<dyn Error>> {
        let mut arguments = Arguments::from_args();
        // Scenarios mostly wait, so one for each core would leave the machine idle.
        arguments.test_threads.get_or_insert(8);
        if let Some((program, subject)) = self.driver.zip(self.subjects.first_mut()) {
            *subject = subject.clone().or(Driver::new(program)?);
        }
        let brokers = Brokers::new(Settings::from_env()?, |news| eprintln!("{news}"));
        let runner = Runner::new(Spec::embedded()?, self.subjects, Arc::new(brokers));
        self.own_tests.extend(trials(&runner)?);
        let conclusion = libtest_mimic::run(&arguments, self.own_tests);
        runner.brokers.shut_down();
        Ok(conclusion.exit_code())
    }
}

/// What to return in place of [`Specification::run`] when your own broker is not installed.
///
/// It shows the one test `subject::broker` as ignored, for `reason`. Under
/// `ANYPROTOCOL_REQUIRE_BROKER_TESTS=true` that test fails.
pub fn missing_broker(subject: &str, reason: impl Display) -> ExitCode {
    let strict = match Settings::from_env() {
        Ok(settings) => settings.strict,
        Err(error) => return fail(error),
    };
    let reason = format!("no scenario ran: {reason}");
    let trial = Trial::ignorable_test(format!("{subject}::broker"), move || match strict {
        true => Err(format!("{reason}, and {STRICT_VARIABLE} forbids a skip").into()),
        false => Ok(Completion::ignored_with(reason)),
    });
    // It stands for every test, so no filter may hide it.
    let arguments = Arguments {
        filter: None,
        skip: Vec::new(),
        ..Arguments::from_args()
    };
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}

fn fail(error: impl Display) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
