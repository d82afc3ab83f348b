//! A bus on a runtime of its own, doing as it is told.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use busproof::{Bus, CallOptions, CancellationToken, State};
use busproof_conformance::harness::{
    Command, LaunchError, Launched, Node, Plan, Report, Reporter, Token, async_trait,
};
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

use crate::assemble::{Assembly, assemble};
use crate::puppet::Puppets;
use crate::{Rig, logs, translate};

pub(crate) struct BusNode {
    commands: mpsc::UnboundedSender<Command>,
    runtime: Option<Runtime>,
    puppets: Arc<Puppets>,
}

pub(crate) async fn launch(
    rig: Arc<dyn Rig>,
    plan: Plan,
    reporter: Reporter,
) -> Result<(BusNode, Launched), LaunchError> {
    let log = logs::dispatch(reporter.clone());
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        // The log stays the thread's default until the thread ends.
        .on_thread_start(move || std::mem::forget(tracing::dispatcher::set_default(&log)))
        .build()?;
    let (commands, queued) = mpsc::unbounded_channel();
    let (handle, puppets) = (
        runtime.handle().clone(),
        Arc::new(Puppets::new(&plan, reporter.clone())),
    );
    let node = BusNode {
        commands,
        runtime: Some(runtime),
        puppets: puppets.clone(),
    };
    let launch = handle.spawn(async move {
        let (operator, launched) = Operator::new(&*rig, &plan, puppets, reporter).await?;
        tokio::spawn(operator.obey(queued));
        Ok::<_, LaunchError>(launched)
    });
    match launch.await {
        Ok(launched) => Ok((node, launched?)),
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}

#[async_trait]
impl Node for BusNode {
    fn tell(&self, command: Command) {
        // It fails only after a hosted node has exited, which the suite has been told.
        let _ = self.commands.send(command);
    }

    async fn remove(self: Box<Self>) {}
}

impl Drop for BusNode {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
        self.puppets.unblock();
    }
}

struct Operator {
    assembly: Assembly,
    puppets: Arc<Puppets>,
    reporter: Reporter,
    /// What the host of a hosted node will serve, until it is started.
    host: Option<(TcpListener, Router)>,
    calls: HashMap<Token, CancellationToken>,
}

/// What comes of a command.
type Task = BoxFuture<'static, Report>;

impl Operator {
    async fn new(
        rig: &dyn Rig,
        plan: &Plan,
        puppets: Arc<Puppets>,
        reporter: Reporter,
    ) -> Result<(Self, Launched), LaunchError> {
        let mut assembly = assemble(rig, plan, &puppets, &reporter)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        assembly.addresses.http = Some(listener.local_addr()?);
        let mut launched = Launched {
            addresses: assembly.addresses.clone(),
            ..Launched::default()
        };
        let (routes, mut host) = (assembly.routes.clone(), None);
        if let Ok(bus) = &assembly.bus {
            launched.settings = translate::reported_settings(bus.settings());
            if plan.hosted {
                host = Some((listener, routes));
            } else {
                // As in an application that mounts the routes in a server of its own.
                let routes = routes.merge(busproof_rest::health_routes(bus));
                tokio::spawn(axum::serve(listener, routes).into_future());
            }
        }
        Ok((
            Self {
                assembly,
                puppets,
                reporter,
                host,
                calls: HashMap::new(),
            },
            launched,
        ))
    }

    /// One task polls them all, so that commands begin in the order in which they came.
    async fn obey(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        let mut tasks = FuturesUnordered::new();
        let exit = loop {
            tokio::select! {
                biased;
                Some(report) = tasks.next() => match report {
                    Report::Exited { .. } => break report,
                    report => self.reporter.report(report),
                },
                Some(command) = commands.recv() => tasks.extend(self.begin(command)),
                else => return,
            }
        };
        // The bus has stopped, so whatever is still under way is about to end.
        while let Some(report) = tasks.next().await {
            self.reporter.report(report);
        }
        self.reporter.report(exit);
    }

    fn begin(&mut self, command: Command) -> Option<Task> {
        let bus = match (&self.assembly.bus, &command) {
            (Ok(bus), _) => bus.clone(),
            (Err(error), Command::Start) => {
                self.reporter.report(Report::Started {
                    error: Some(error.to_string()),
                });
                return None;
            }
            (Err(_), _) => return None,
        };
        Some(match command {
            Command::Start => match self.host.take() {
                Some((listener, routes)) => {
                    host(bus, listener, routes, self.reporter.clone()).boxed()
                }
                None => async move {
                    let error = bus.start().await.err().map(|error| error.to_string());
                    Report::Started { error }
                }
                .boxed(),
            },
            Command::Stop => {
                async move { Report::Stopped(translate::stop(&bus.stop().await)) }.boxed()
            }
            Command::Dispose => {
                async move { bus.dispose().map(|_| Report::Disposed).await }.boxed()
            }
            Command::Probe => async move {
                Report::Probed(translate::health(bus.health().await, bus.pending_calls()))
            }
            .boxed(),
            Command::Send(message) => {
                let cancellation = self.calls.entry(message.token.clone()).or_default();
                let options = CallOptions::new().cancellation(cancellation.clone());
                let (puppets, caller) = (self.puppets.clone(), bus.caller(&message.channel));
                async move { puppets.calls.send(caller, options, message).await }.boxed()
            }
            Command::Cancel { token } => {
                self.calls.get(&token)?.cancel();
                return None;
            }
            Command::Resume { token } => {
                self.puppets.calls.resumption(&token).cancel();
                return None;
            }
            Command::BreakSockets => {
                let broken = self.assembly.break_sockets.take()?;
                broken.map(|()| Report::SocketsBroken).boxed()
            }
            Command::Stub { transport, becomes } => {
                self.assembly.stubs.get(&transport)?.behave(becomes);
                std::future::ready(Report::StubChanged).boxed()
            }
            Command::HandlerSend { invocation, .. }
            | Command::HandlerYield { invocation, .. }
            | Command::HandlerEnd { invocation, .. } => {
                self.puppets.instruct(invocation, command);
                return None;
            }
        })
    }
}

/// Runs the very host that an application would, and yields the exit of its process.
async fn host(bus: Bus, listener: TcpListener, routes: Router, reporter: Reporter) -> Report {
    let mut states = bus.watch_state();
    let announce = async {
        if states
            .wait_for(|state| *state == State::Started)
            .await
            .is_ok()
        {
            reporter.report(Report::Started { error: None });
        }
        std::future::pending().await
    };
    let ended = tokio::select! {
        ended = busproof_rest::host(&bus, listener, routes) => ended,
        never = announce => never,
    };
    reporter.report(match &ended {
        Ok(stopped) => Report::Stopped(translate::stop(stopped)),
        Err(error) => Report::Started {
            error: Some(error.to_string()),
        },
    });
    Report::Exited {
        status: Some(ended.is_err().into()),
    }
}
