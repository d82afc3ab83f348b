//! The suite's end: a driver's process and its connection.

use std::io;
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::time::Duration;

use futures_util::StreamExt;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncRead;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use super::lines::{self, MAX_LINE_BYTES, Reader, Writer};
use super::{ADDRESS_VARIABLE, Driver, DriverError, Hello, LaunchAnswer, PROTOCOL};
use crate::Program;
use crate::harness::{Command, Description, Node, Plan, Report, Reporter, async_trait};

/// How long the last lines of a process that has ended may take to arrive.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub(super) struct Child {
    process: Process,
    reader: Reader,
    writer: Writer,
    reporter: Reporter,
    logs: JoinSet<()>,
}

/// A process group, so that a driver which is a script takes its own children with it.
struct Process {
    leader: tokio::process::Child,
    group: Pid,
}

impl Process {
    fn signal(&self, signal: Signal) {
        // Once the leader has been waited for, its number may be somebody else's.
        if self.leader.id().is_some() {
            let _ = match signal {
                Signal::SIGKILL => killpg(self.group, signal),
                _ => kill(self.group, signal),
            };
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

impl Child {
    pub async fn greet(
        program: &Program,
        reporter: Reporter,
    ) -> Result<(Self, Description), DriverError> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut command = program.command();
        command.env(ADDRESS_VARIABLE, listener.local_addr()?.to_string());
        command
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut leader = command
            .spawn()
            .map_err(|error| DriverError::Spawn(program.clone(), error))?;
        let mut logs = JoinSet::new();
        logs.spawn(keep_as_log(leader.stdout.take(), reporter.clone()));
        logs.spawn(keep_as_log(leader.stderr.take(), reporter.clone()));
        let id = leader.id().and_then(|id| i32::try_from(id).ok());
        let group =
            Pid::from_raw(id.ok_or_else(|| io::Error::other("the driver has no process id"))?);
        let mut process = Process { leader, group };
        let greeting = async {
            let (stream, _) = tokio::select! {
                biased;
                accepted = listener.accept() => accepted?,
                status = process.leader.wait() => return Err(DriverError::Ended(status?)),
            };
            let (mut reader, writer) = lines::split(stream)?;
            let hello: Hello = reader.expect("the driver's hello").await?;
            Ok((reader, writer, hello))
        };
        let greeting = timeout(Driver::HELLO_TIMEOUT, greeting).await;
        let (reader, writer, hello) = greeting.map_err(|_| DriverError::Silent)??;
        if hello.protocol != PROTOCOL {
            return Err(DriverError::Version(hello.protocol));
        }
        Ok((
            Self {
                process,
                reader,
                writer,
                reporter,
                logs,
            },
            hello.description,
        ))
    }

    pub async fn dismiss(mut self) {
        self.process.signal(Signal::SIGKILL);
        let _ = self.process.leader.wait().await;
    }

    pub async fn launch(&mut self, plan: &Plan) -> Result<LaunchAnswer, DriverError> {
        self.writer.send(plan).await?;
        self.reader.expect("the driver answered the plan").await
    }

    pub fn into_node(self) -> impl Node {
        let (commands, queued_commands) = mpsc::unbounded_channel();
        let (signals, queued_signals) = mpsc::unbounded_channel();
        let task =
            AbortOnDropHandle::new(tokio::spawn(self.converse(queued_commands, queued_signals)));
        ChildNode {
            commands,
            signals,
            task,
        }
    }

    async fn converse(
        self,
        mut commands: mpsc::UnboundedReceiver<Command>,
        mut signals: mpsc::UnboundedReceiver<Signal>,
    ) {
        let Self {
            mut process,
            mut reader,
            mut writer,
            reporter,
            mut logs,
        } = self;
        let _telling = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(command) = commands.recv().await {
                // A driver that has gone is reported when its process ends.
                let _ = writer.send(&command).await;
            }
        }));
        let (babbled, mut babble) = mpsc::channel(1);
        let hearer = reporter.clone();
        logs.spawn(async move {
            let error = loop {
                match reader.next().await {
                    Ok(Some(Report::Exited { .. })) => {
                        break DriverError::Protocol(
                            "only its process can show an exit".to_owned(),
                        );
                    }
                    Ok(Some(report)) => hearer.report(report),
                    Ok(None) => return,
                    Err(error) => break error,
                }
            };
            hearer.report(Report::Log {
                text: error.to_string(),
            });
            let _ = babbled.send(()).await;
        });
        let status = loop {
            tokio::select! {
                status = process.leader.wait() => break status.ok().and_then(|status| status.code()),
                Some(signal) = signals.recv() => process.signal(signal),
                Some(()) = babble.recv() => process.signal(Signal::SIGKILL),
            }
        };
        // A group keeps its number while it has members, so this reaches only the driver's own.
        let _ = killpg(process.group, Signal::SIGKILL);
        let _ = timeout(LAST_WORDS, logs.join_all()).await;
        reporter.report(Report::Exited { status });
    }
}

async fn keep_as_log(stream: Option<impl AsyncRead + Unpin>, reporter: Reporter) {
    let Some(stream) = stream else { return };
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_LINE_BYTES);
    let mut lines = FramedRead::new(stream, codec);
    while let Some(Ok(line)) = lines.next().await {
        let text = String::from_utf8_lossy(&line).into_owned();
        reporter.report(Report::Log { text });
    }
}

struct ChildNode {
    commands: mpsc::UnboundedSender<Command>,
    signals: mpsc::UnboundedSender<Signal>,
    task: AbortOnDropHandle<()>,
}

/// Sending fails only once the process has ended, which the history then shows.
#[async_trait]
impl Node for ChildNode {
    fn tell(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    fn terminate(&self) -> io::Result<()> {
        let _ = self.signals.send(Signal::SIGTERM);
        Ok(())
    }

    async fn remove(self: Box<Self>) {
        let _ = self.signals.send(Signal::SIGKILL);
        let _ = self.task.await;
    }
}
