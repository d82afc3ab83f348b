//! The driver, for `busproof certify`.

use std::process::ExitCode;
use std::{env, io};

use busproof_nats::conformance::{NatsRig, URL_VARIABLE};

fn main() -> ExitCode {
    let url = env::var(URL_VARIABLE).map_err(io::Error::other);
    match url.and_then(|url| NatsRig::new(&url)) {
        Ok(rig) => busproof_kit::drive(rig),
        Err(error) => {
            eprintln!("error: {URL_VARIABLE} must name a running server: {error}");
            ExitCode::from(2)
        }
    }
}
