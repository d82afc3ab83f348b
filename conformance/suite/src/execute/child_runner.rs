//! Runs a runner as a child process, for the scenarios that are about the runner itself.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;
use std::{fs, io};

use busproof_fixtures::{BrokerKind, FaultProxy, SOURCES_VARIABLE};
use busproof_spec::action::{Endpoint, Run};

use super::stage::Stage;
use super::{Abort, rig};
use crate::history::{ChildRun, Event};
use crate::witness::http;

impl Stage<'_> {
    pub async fn run_child(&mut self, step: &Run) -> Result<(), Abort> {
        let program = self.job.runner.as_ref();
        let mut command = program
            .ok_or_else(|| rig("the subject is no runner"))?
            .command();
        // What the user allows as a source still binds a child that is to start a broker.
        let keeps_sources = step.endpoint == Some(Endpoint::Own);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("ANYPROTOCOL_") || (text == SOURCES_VARIABLE && !keeps_sources) {
                command.env_remove(name);
            }
        }
        if let Some(uri) = self.endpoint(step.endpoint).await? {
            command.env(BrokerKind::RabbitMq.endpoint_variable(), uri);
        }
        let folder = tempfile::tempdir().map_err(rig)?;
        let (spec, out) = (folder.path().join("spec"), folder.path().join("out"));
        write_files(&spec, step).map_err(rig)?;
        command.envs(&step.env).args(&step.args);
        command.arg("--spec").arg(spec).arg("--out").arg(&out);
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(rig)?;
        let recorder = self.recorder.clone();
        self.spawn(async move {
            let read = |name| fs::read_to_string(out.join(name)).unwrap_or_default();
            recorder.record(match child.wait_with_output().await {
                Ok(ended) => Event::Ran(ChildRun {
                    status: ended.status.code(),
                    output: String::from_utf8_lossy(&[ended.stderr, ended.stdout].concat()).into(),
                    report: serde_json::from_str(&read("report.json")).unwrap_or_default(),
                    junit: read("junit.xml"),
                }),
                Err(error) => *rig(error),
            });
            drop(folder);
        });
        Ok(())
    }

    async fn endpoint(&mut self, endpoint: Option<Endpoint>) -> Result<Option<String>, Abort> {
        let dead = |address: SocketAddr| format!("amqp://nobody:dead-endpoint-password@{address}");
        match endpoint {
            None | Some(Endpoint::Own) => Ok(None),
            Some(Endpoint::Live) => {
                let broker = self
                    .job
                    .broker
                    .as_ref()
                    .ok_or_else(|| rig("there is no broker"))?;
                Ok(Some(broker.endpoint().to_owned()))
            }
            Some(Endpoint::Refusing) => {
                // Holding the port keeps a concurrent scenario from listening on it.
                let port = FaultProxy::bind().await.map_err(rig)?;
                port.refuse().await;
                let uri = dead(port.address());
                self.spawn(async move {
                    let _held = port;
                    std::future::pending().await
                });
                Ok(Some(uri))
            }
            Some(Endpoint::Foreign) => {
                let (address, server) = http::canned(Default::default(), Default::default())
                    .await
                    .map_err(rig)?;
                self.spawn(server);
                Ok(Some(dead(address)))
            }
        }
    }
}

fn write_files(root: &Path, step: &Run) -> io::Result<()> {
    step.files.iter().try_for_each(|(path, text)| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, text)
    })
}
