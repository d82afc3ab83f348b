use std::time::Duration;

use busproof::CancellationToken;
use busproof::transport::{
    Probe, Sender, Subscriber, Transport, TransportError, Usage, async_trait,
};
use busproof_conformance::harness::{Description, InputAddress, LaunchError, Plan, Sockets};
use busproof_conformance::spec::capability::{BREAKABLE_SOCKETS, PEERS, STREAMS, ZEROMQ};
use busproof_kit::{Equipment, MAIN, Rig};
use busproof_zeromq::{ZeroMq, ZeroMqOptions};
use futures_util::FutureExt;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// A ZeroMQ server for the channels that name no other, and a client of each that they name.
pub struct ZeroMqRig;

impl Rig for ZeroMqRig {
    fn describe(&self) -> Description {
        super::description("zeromq", &[BREAKABLE_SOCKETS, PEERS, STREAMS, ZEROMQ])
    }

    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError> {
        equipment.locate_inputs(plan, |_| InputAddress::Sockets);
        // The inputs come first, since they are on the transport that is called `MAIN`.
        let ports = plan.inputs.iter().chain(&plan.outputs);
        let mut servers = Vec::new();
        for port in ports.filter(|port| port.via.is_none()) {
            let known = servers.iter().position(|server| *server == port.server);
            let name = match known.unwrap_or(servers.len()) {
                0 => MAIN.to_owned(),
                index => format!("client-{index}"),
            };
            if known.is_none() {
                servers.push(port.server);
                let transport = transport(plan, port.server)?;
                match plan.breakable && name == MAIN {
                    true => Breakable::add(transport, equipment)?,
                    false => equipment.add(&name, transport),
                }
            }
            equipment.senders.insert(port.channel.clone(), name);
        }
        Ok(())
    }
}

fn transport(plan: &Plan, server: Option<Sockets>) -> Result<ZeroMq, LaunchError> {
    let nowhere = || LaunchError::Broke("the plan has no endpoints to bind".to_owned());
    let Sockets { router, publisher } = server.or(plan.binds).ok_or_else(nowhere)?;
    let mut options = ZeroMqOptions::new(format!("tcp://{router}"), format!("tcp://{publisher}"));
    let planned = &plan.settings;
    options.codec = super::codec(plan).unwrap_or(options.codec);
    if let Some(messages) = planned.high_watermark {
        options.high_watermark = messages as usize;
    }
    if let Some(millis) = planned.recovery_interval {
        options.recovery_interval = Duration::from_millis(millis);
    }
    Ok(match server {
        Some(_) => ZeroMq::connect(options),
        None => ZeroMq::bind(options),
    })
}

/// Opens the transport on a runtime of its own, whose end is the end of the transport's tasks.
struct Breakable {
    inner: ZeroMq,
    runtime: Handle,
}

impl Breakable {
    fn add(inner: ZeroMq, equipment: &mut Equipment) -> std::io::Result<()> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, log) = (
            runtime.handle().clone(),
            tracing::dispatcher::get_default(Clone::clone),
        );
        let (end, (ended, has_ended)) = (CancellationToken::new(), oneshot::channel::<()>());
        let ending = end.clone().drop_guard();
        std::thread::Builder::new().spawn(move || {
            tracing::dispatcher::with_default(&log, move || runtime.block_on(end.cancelled()));
            drop(ended);
        })?;
        let broken = async move {
            drop(ending);
            let _ = has_ended.await;
        };
        equipment.break_sockets = Some(broken.boxed());
        equipment.add(
            MAIN,
            Self {
                inner,
                runtime: handle,
            },
        );
        Ok(())
    }
}

#[async_trait]
impl Transport for Breakable {
    fn check(&self, usage: &Usage) -> Vec<String> {
        Transport::check(&self.inner, usage)
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        let (inner, usage) = (self.inner.clone(), usage.clone());
        let opened = self.runtime.spawn(async move { inner.open(&usage).await });
        let ended =
            |error| TransportError::new(busproof::transport::TransportErrorKind::Invalid, error);
        opened.await.map_err(ended)?
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.inner.close().await
    }

    fn sender(&self) -> Option<&dyn Sender> {
        self.inner.sender()
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        self.inner.subscriber()
    }

    fn probe(&self) -> Option<&dyn Probe> {
        self.inner.probe()
    }
}
