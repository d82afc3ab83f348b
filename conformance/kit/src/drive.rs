//! A rig as a driver program.

use std::process::ExitCode;

use busproof_conformance::driver::{self, DriverError};

use crate::BusHarness;

/// The whole `main` of a driver program, such as the one for
/// [`Specification::driver`](crate::Specification::driver).
///
/// The exit status is the node's; or 2 if no suite started the program, and 3 if the conversation
/// with the suite broke.
pub fn drive(rig: impl Into<BusHarness>) -> ExitCode {
    let harness = rig.into().in_own_process();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let served = match runtime {
        Ok(runtime) => runtime.block_on(driver::serve(&harness)),
        Err(error) => Err(error.into()),
    };
    ExitCode::from(match served {
        Ok(status) => status.try_into().unwrap_or(1),
        Err(error) => {
            eprintln!("error: {error}");
            match error {
                DriverError::NoSuite => 2,
                _ => 3,
            }
        }
    })
}
