//! Puts the transport on the suite's nodes.

use std::io::{self, BufRead, BufReader};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use async_nats::{ServerAddr, ServerInfo};
use busproof_kit::QueueRig;
use busproof_kit::capability::{BROKER, PEERS, QUEUE_LIMITS, QUEUES, SINGLE_MESSAGES};
use busproof_kit::harness::{
    Description, InputAddress, LaunchError, OwnBroker, Plan, QueueAddress,
};
use busproof_kit::witness::QueueWitness;

use super::witness::Witness;
use crate::{Nats, NatsOptions, format};

/// Tells the driver where a server runs: `nats://USER:PASSWORD@HOST:PORT`.
pub const URL_VARIABLE: &str = "BUSPROOF_NATS_URL";

/// Scenarios wait for the leases of a node that has died, so these are shorter than the default.
const LEASE: Duration = Duration::from_secs(3);

/// The transport as a subject, on a server that is running.
#[derive(Clone)]
pub struct NatsRig {
    broker: OwnBroker,
    login: Option<(String, String)>,
}

impl NatsRig {
    /// Asks the server at `url` for its version.
    pub fn new(url: &str) -> io::Result<Self> {
        const PATIENCE: Duration = Duration::from_secs(5);
        let url: ServerAddr = url.parse()?;
        let address = (url.host(), url.port()).to_socket_addrs()?.next();
        let address = address.ok_or_else(|| io::Error::other("its host has no address"))?;
        let (socket, mut greeting) = (
            TcpStream::connect_timeout(&address, PATIENCE)?,
            String::new(),
        );
        socket.set_read_timeout(Some(PATIENCE))?;
        BufReader::new(socket).read_line(&mut greeting)?;
        let info: ServerInfo = serde_json::from_str(greeting.trim_start_matches("INFO"))?;
        Ok(Self {
            broker: OwnBroker {
                name: "nats-server".to_owned(),
                version: info.version,
                address,
            },
            login: login(&url),
        })
    }

    /// Options that lead straight to the server.
    pub fn options(&self, prefix: &str) -> NatsOptions {
        NatsOptions {
            login: self.login.clone(),
            prefix: prefix.to_owned(),
            lease: LEASE,
            ..NatsOptions::new(self.broker.address.to_string())
        }
    }
}

fn login(url: &ServerAddr) -> Option<(String, String)> {
    Some((url.username()?.to_owned(), url.password()?.to_owned()))
}

impl QueueRig for NatsRig {
    type Transport = Nats;

    fn describe(&self) -> Description {
        let capabilities = [BROKER, PEERS, QUEUES, QUEUE_LIMITS, SINGLE_MESSAGES];
        Description {
            name: "nats".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            capabilities: capabilities.map(str::to_owned).into(),
            settings: [("lease".to_owned(), format!("{LEASE:?}"))].into(),
            own_broker: Some(self.broker.clone()),
            ..Description::default()
        }
    }

    fn transport(&self, plan: &Plan) -> Result<Nats, LaunchError> {
        // The suite's proxy, with a login only where the scenario wants a wrong one.
        let proxy = plan.broker.as_deref().unwrap_or_default();
        let proxy: ServerAddr = proxy.replacen("tcp:", "nats:", 1).parse()?;
        let mut options = self.options(&plan.namespace);
        options.server = format!("{}:{}", proxy.host(), proxy.port());
        options.login = login(&proxy).or(options.login);
        if let Some(millis) = plan.settings.recovery_interval {
            options.recovery_interval = Duration::from_millis(millis);
        }
        if let Some(bytes) = plan.settings.max_body_bytes {
            options.max_body_bytes = bytes as usize;
        }
        Ok(Nats::new(options))
    }

    fn address(&self, plan: &Plan, channel: &str, group: &str) -> InputAddress {
        InputAddress::Queue {
            source: QueueAddress {
                group: Some(format::name(&[group])),
                ..format::name(&[&plan.namespace, channel]).into()
            },
            dead_letters: format::dead_letters(&plan.namespace, channel, group).into(),
            exchange: None,
        }
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        Some(Arc::new(Witness::new(self.options(namespace))))
    }
}
