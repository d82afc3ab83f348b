//! The driver's end, for harnesses that are written in Rust.

use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::{ADDRESS_VARIABLE, DriverError, Hello, LaunchAnswer, PROTOCOL, lines};
use crate::harness::{Harness, Report, Reporter};

/// Serves `harness` as a driver, and returns the status with which the process should then exit.
///
/// It returns when the suite closes the connection, or when the node reports
/// [`Report::Exited`], as a hosted one does once its host has returned.
pub async fn serve(harness: &dyn Harness) -> Result<i32, DriverError> {
    let address = std::env::var(ADDRESS_VARIABLE).map_err(|_| DriverError::NoSuite)?;
    let (mut reader, mut writer) = lines::split(TcpStream::connect(address).await?)?;
    let hello = Hello {
        protocol: PROTOCOL,
        description: harness.describe(),
    };
    writer.send(&hello).await?;
    let Some(plan) = reader.next().await? else {
        return Ok(0);
    };
    let (sender, mut reports) = mpsc::unbounded_channel();
    let reporter = Reporter::new(move |report| drop(sender.send(report)));
    let node = match harness.launch(plan, reporter).await {
        Ok((node, launched)) => {
            writer
                .send(&LaunchAnswer::Launched(Box::new(launched)))
                .await?;
            node
        }
        Err(error) => {
            writer.send(&LaunchAnswer::Refused(error)).await?;
            return Ok(0);
        }
    };
    loop {
        tokio::select! {
            command = reader.next() => match command? {
                Some(command) => node.tell(command),
                None => return Ok(0),
            },
            Some(report) = reports.recv() => match report {
                Report::Exited { status } => return Ok(status.unwrap_or(1)),
                report => writer.send(&report).await?,
            },
        }
    }
}
