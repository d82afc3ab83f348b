//! Runs a command beside a private server, which the driver then finds.

use std::error::Error;
use std::process::{Command, ExitCode};

use busproof_nats::conformance::{Server, URL_VARIABLE};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut words = std::env::args_os().skip(1);
    let mut command = Command::new(words.next().ok_or("usage: with-nats COMMAND...")?);
    let server = Server::start(Server::program().ok_or(Server::MISSING)?)?;
    let status = command
        .args(words)
        .env(URL_VARIABLE, &server.url)
        .status()?;
    Ok(u8::try_from(status.code().unwrap_or(1))?.into())
}
