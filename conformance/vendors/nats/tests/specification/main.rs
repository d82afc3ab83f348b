//! The whole specification under `cargo test`, on a private server.

mod leases;

use std::process::ExitCode;

use busproof_kit::{Program, Specification};
use busproof_nats::conformance::{NatsRig, Server, URL_VARIABLE};

fn main() -> std::io::Result<ExitCode> {
    let Some(program) = Server::program() else {
        return Ok(busproof_kit::missing_broker("nats", Server::MISSING));
    };
    let server = Server::start(program)?;
    let rig = NatsRig::new(&server.url)?;
    let url = format!("{URL_VARIABLE}={}", server.url);
    let driver = Program::new("env", [&url, env!("CARGO_BIN_EXE_driver")]);
    let specification = Specification::new(rig.clone()).driver(driver);
    Ok(leases::add(specification, &rig).run())
}
