//! The `busproof` program.

fn main() -> std::process::ExitCode {
    busproof_cli::main(std::env::args_os())
}
