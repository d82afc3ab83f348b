//! A harness in another process: one process for each node, and JSON lines over loopback.
//!
//! The suite starts the program with [`ADDRESS_VARIABLE`] in its environment. The program connects
//! there and the two exchange one JSON value a line:
//!
//! 1. The driver sends its [`Hello`]. If the suite only wanted that, it closes the connection.
//! 2. The suite sends a [`Plan`].
//! 3. The driver sends its [`LaunchAnswer`].
//! 4. The suite sends [`Command`](crate::harness::Command)s and the driver sends
//!    [`Report`](crate::harness::Report)s, neither waiting for the other.
//!
//! The driver exits when the connection closes. What it prints is kept as its log.

mod child;
mod lines;
mod serve;

use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use serve::serve;

use self::child::Child;
use crate::Program;
use crate::harness::{
    Description, Harness, LaunchError, Launched, Node, Plan, Reporter, async_trait,
};

/// The variable that holds the `host:port` to which a driver connects.
pub const ADDRESS_VARIABLE: &str = "BUSPROOF_DRIVER_ADDRESS";
/// The version of this protocol.
pub const PROTOCOL: u32 = 1;

/// A driver's first line.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    /// The [`PROTOCOL`] that it speaks.
    pub protocol: u32,
    /// Its subject.
    pub description: Description,
}

/// A driver's second line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LaunchAnswer {
    /// The node is built.
    Launched(Box<Launched>),
    /// There is no node.
    Refused(LaunchError),
}

/// Why a program does not work as a driver.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    /// The program or its socket could not be used.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The program could not be started.
    #[error("the driver `{0}` could not be started: {1}")]
    Spawn(Program, std::io::Error),
    /// A driver was started by something other than the suite.
    #[error("{ADDRESS_VARIABLE} is not set: a driver is started by the suite, not by hand")]
    NoSuite,
    /// It ended too early.
    #[error("the driver ended before it connected ({0})")]
    Ended(std::process::ExitStatus),
    /// It took too long.
    #[error("the driver did not say hello within {} s", Driver::HELLO_TIMEOUT.as_secs())]
    Silent,
    /// It speaks another version.
    #[error("the driver speaks protocol {0}, and this suite speaks {PROTOCOL}")]
    Version(u32),
    /// The other side sent something that is not the protocol.
    #[error("the driver protocol was broken: {0}")]
    Protocol(String),
}

/// The harness for a driver program.
#[derive(Clone, Debug)]
pub struct Driver {
    program: Program,
    description: Description,
}

impl Driver {
    const HELLO_TIMEOUT: Duration = Duration::from_secs(10);

    /// Runs `program` once, to ask what it is. It blocks, so call it outside any runtime.
    pub fn new(program: Program) -> Result<Self, DriverError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let greeted = runtime.block_on(async {
            let (child, description) = Child::greet(&program, Reporter::new(drop)).await?;
            child.dismiss().await;
            Ok::<_, DriverError>(description)
        });
        Ok(Self {
            description: greeted?,
            program,
        })
    }
}

#[async_trait]
impl Harness for Driver {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    async fn launch(
        &self,
        plan: Plan,
        reporter: Reporter,
    ) -> Result<(Box<dyn Node>, Launched), LaunchError> {
        let broke = |error: DriverError| LaunchError::Broke(error.to_string());
        let (mut child, _) = Child::greet(&self.program, reporter).await.map_err(broke)?;
        match child.launch(&plan).await.map_err(broke)? {
            LaunchAnswer::Launched(launched) => Ok((Box::new(child.into_node()), *launched)),
            LaunchAnswer::Refused(error) => Err(error),
        }
    }
}
