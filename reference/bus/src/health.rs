use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde::Serialize;
use tokio::time::Instant;

use crate::bus::Core;
use crate::lifecycle::{Run, bounded};
use crate::transport::Assurance;
use crate::{State, log};

/// What a health check found. As JSON it is safe to show: causes go only to the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// False only once the bus is disposed.
    pub live: bool,
    /// Whether the bus is started, and no transport is [`TransportHealth::NotReady`].
    pub ready: bool,
    /// The state of the bus.
    pub state: State,
    /// Every transport, by name. They are probed only while the bus is started.
    pub transports: BTreeMap<String, TransportHealth>,
}

/// What a health check found of one transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TransportHealth {
    /// It works.
    Ready,
    /// Its probe failed or timed out, or one of its messages can be neither finished nor parked.
    NotReady,
    /// Its probe cannot tell.
    Unknown,
    /// It has no probe, or was not asked.
    NotAssessed,
}

impl Health {
    pub(crate) async fn assess(core: &Core) -> Self {
        let run = core.lifecycle.run().filter(|run| !run.is_draining());
        let links = core.wiring.links.iter().enumerate();
        let probes = links.map(async |(index, link)| {
            let health = match &run {
                Some(run) => probe(core, run, index).await,
                None => TransportHealth::NotAssessed,
            };
            (link.name.clone(), health)
        });
        let transports = BTreeMap::from_iter(join_all(probes).await);
        // Read last, since a drain may have begun during the probes.
        let state = core.lifecycle.state();
        let sound = !transports
            .values()
            .any(|health| *health == TransportHealth::NotReady);
        Self {
            live: state.is_live(),
            ready: state == State::Started && run.is_some() && sound,
            state,
            transports,
        }
    }
}

async fn probe(core: &Core, run: &Run, index: usize) -> TransportHealth {
    let link = &core.wiring.links[index];
    let deadline = Instant::now() + core.wiring.settings.readiness_timeout;
    let cause = match link.transport.probe() {
        _ if run.is_stuck(index) => "a message can be neither finished nor parked".to_owned(),
        None => return TransportHealth::NotAssessed,
        Some(probe) => match bounded(deadline, probe.check()).await {
            Ok(Assurance::Ready) => return TransportHealth::Ready,
            Ok(Assurance::Unknown) => return TransportHealth::Unknown,
            Err(error) => error.to_string(),
        },
    };
    tracing::warn!(
        event_id = log::READINESS_FAILED,
        transport = link.name,
        cause,
        "not ready"
    );
    TransportHealth::NotReady
}
