//! A private `nats-server`.

use std::env;
use std::fs::Permissions;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// Names the server's program, where it is not on `PATH`.
const PROGRAM_VARIABLE: &str = "BUSPROOF_NATS_SERVER";

/// The shell's input closes however this process ends, and it then stops the server. It gives up
/// its own end of the log, so that the log ends if the server does.
const SUPERVISOR: &str = r#"
    "$1" --jetstream --store_dir "$2" --addr 127.0.0.1 --port -1 --user busproof --pass "$3" &
    exec 2>/dev/null
    read -r _; kill -KILL $!; wait; rm -rf "$2"
"#;

/// A server on a free loopback port, with a login and a data folder of its own.
pub struct Server {
    /// `nats://USER:PASSWORD@HOST:PORT`.
    pub url: String,
    supervisor: Child,
}

impl Server {
    /// Why [`Self::program`] finds none.
    pub const MISSING: &str = "nats-server is not on PATH, and BUSPROOF_NATS_SERVER is not set";

    /// The installed program.
    pub fn program() -> Option<PathBuf> {
        env::var_os(PROGRAM_VARIABLE).map(Into::into).or_else(|| {
            let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
            let mut candidates = folders.iter().map(|folder| folder.join("nats-server"));
            candidates.find(|candidate| candidate.is_file())
        })
    }

    /// Starts `program`, and returns once it is ready.
    pub fn start(program: PathBuf) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        let password = busproof::wire::new_id();
        let (log, log_writer) = io::pipe()?;
        let supervisor = Command::new("/bin/sh")
            .args(["-c", SUPERVISOR, "nats-supervisor"])
            .args([program, folder.keep()])
            .arg(&*password)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log_writer)
            // Out of reach of Ctrl-C, which would end it before it has cleaned up.
            .process_group(0)
            .spawn()?;
        let url = String::new();
        let mut server = Self { url, supervisor };
        let (mut log, mut said) = (BufReader::new(log), String::new());
        while !said.contains("Server is ready") {
            if log.read_line(&mut said)? == 0 {
                let cause = format!("nats-server did not start: {said}");
                return Err(io::Error::other(cause));
            }
        }
        let listening = said.split_once("Listening for client connections on ");
        let address = listening.and_then(|(_, rest)| rest.lines().next());
        let address = address.ok_or_else(|| io::Error::other("nats-server named no port"))?;
        server.url = format!("nats://busproof:{password}@{address}");
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the supervisor's input first.
        let _ = self.supervisor.wait();
    }
}
