//! The `busproof` program, which is a broken runner if its first argument names a fault.

use std::process::ExitCode;

use busproof_mutants::runner::RunnerFault;

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().collect();
    match arguments.get(1).and_then(RunnerFault::named) {
        Some(fault) => fault.run(&arguments[2..]),
        None => Ok(busproof_cli::main(arguments)),
    }
}
