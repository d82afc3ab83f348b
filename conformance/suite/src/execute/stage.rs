//! The nodes, links and witnesses of one run, from set-up to clean-up.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use busproof_fixtures::{Broker, BrokerKind, FaultProxy};
use busproof_spec::capability;
use futures_util::FutureExt;
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;

use super::sockets::Endpoints;
use super::{Abort, Job, plan, rig};
use crate::harness::{
    Addresses, Command, InputAddress, LaunchError, Node, Plan, Port, Report, Reporter, Sockets,
};
use crate::history::{Event, Instance, Place, Recorder};
use crate::witness::{self, QueueWitness, RawMessage, WitnessError};

pub(super) struct Stage<'j> {
    pub job: &'j Job,
    pub recorder: Recorder,
    namespace: String,
    nodes: BTreeMap<String, Launch>,
    /// Each node's link: to its broker or, without one, from its callers.
    links: BTreeMap<String, FaultProxy>,
    endpoints: BTreeMap<String, Endpoints>,
    witness: Option<Arc<dyn QueueWitness>>,
    /// The dead letters that the witness took, kept so that they can be replayed.
    pub dead_letters: BTreeMap<Place, Vec<RawMessage>>,
    /// The witness's calls that are under way, by id.
    pub calls: BTreeMap<String, AbortOnDropHandle<()>>,
    pub background: Vec<AbortOnDropHandle<()>>,
    pub stalled: Vec<TcpStream>,
}

struct Launch {
    instance: Instance,
    addresses: Addresses,
    node: Option<Box<dyn Node>>,
}

impl<'j> Stage<'j> {
    pub fn new(job: &'j Job, recorder: Recorder) -> Self {
        Self {
            job,
            recorder,
            namespace: format!("busproof-{}", &busproof_wire::new_id()[..16]),
            nodes: BTreeMap::new(),
            links: BTreeMap::new(),
            endpoints: BTreeMap::new(),
            witness: None,
            dead_letters: BTreeMap::new(),
            calls: BTreeMap::new(),
            background: Vec::new(),
            stalled: Vec::new(),
        }
    }

    pub async fn set_up(&mut self) -> Result<(), Abort> {
        let Job {
            scenario,
            broker,
            harness,
            description,
            ..
        } = self.job;
        if scenario.nodes.is_empty() {
            return Ok(());
        }
        self.witness = match broker {
            Some(broker) => Some(
                self.witnessed(witness::connect(broker, &self.namespace))
                    .await?,
            ),
            None => {
                self.guarded("its witness", async { harness.witness(&self.namespace) })
                    .await?
            }
        };
        let zeromq = description.can(capability::ZEROMQ);
        if broker.is_none() && !zeromq && !description.can(capability::DIRECT) {
            return Ok(());
        }
        for name in scenario.nodes.keys() {
            let link = FaultProxy::bind().await.map_err(rig)?;
            self.links.insert(name.clone(), link);
            if zeromq {
                self.endpoints
                    .insert(name.clone(), Endpoints::reserve().await.map_err(rig)?);
            }
            self.connect_link(name);
        }
        Ok(())
    }

    /// Launches a node, in place of its earlier instance if it has one.
    pub async fn launch(&mut self, name: &str) -> Result<(), Abort> {
        self.remove(name).await?;
        let instance = Instance {
            node: name.to_owned(),
            life: self
                .nodes
                .get(name)
                .map_or(0, |earlier| earlier.instance.life + 1),
        };
        let reporter = Reporter::new({
            let (recorder, instance) = (self.recorder.clone(), instance.clone());
            let secret = self.job.broker.as_deref().and_then(secret);
            move |mut report: Report| {
                secret.iter().for_each(|secret| report.hide(secret));
                recorder.record(Event::Heard(instance.clone(), report));
            }
        });
        let (plan, harness) = (self.plan(name)?, &self.job.harness);
        let launch = self.guarded("a launch", async { harness.launch(plan, reporter).await });
        let (node, launched) = launch.await?.map_err(|error| match error {
            LaunchError::Unsupported(_) => Box::new(Event::Unsupported(error.to_string())),
            LaunchError::Broke(_) => rig(format!("`{name}` could not be launched: {error}")),
        })?;
        let addresses = launched.addresses.clone();
        self.recorder
            .record(Event::Launched(instance.clone(), Box::new(launched)));
        let node = Some(node);
        self.nodes.insert(
            name.to_owned(),
            Launch {
                instance,
                addresses,
                node,
            },
        );
        self.connect_link(name);
        Ok(())
    }

    /// Points a node's link at the broker or, without one, at the node once it is launched.
    pub fn connect_link(&self, name: &str) {
        if let Some((endpoints, link)) = self.endpoints.get(name).zip(self.links.get(name)) {
            return endpoints.route(link);
        }
        let listener = self.nodes.get(name).and_then(|node| node.addresses.http);
        match (self.links.get(name), &self.job.broker, listener) {
            (Some(link), Some(broker), _) => broker.route(link),
            (Some(link), None, Some(listener)) => link.forward_to(listener.to_string()),
            _ => {}
        }
    }

    fn plan(&self, name: &str) -> Result<Plan, Abort> {
        let scenario = &*self.job.scenario;
        let node = &scenario.nodes[name];
        let broker = self.job.broker.as_ref().map(|broker| {
            let endpoint = broker.endpoint_via(self.link(name)?.address());
            let Some(password) = &node.password else {
                return Ok(endpoint);
            };
            let mut endpoint = url::Url::parse(&endpoint).map_err(rig)?;
            let changed = match endpoint.username() {
                "" => endpoint.set_username("nobody"),
                _ => Ok(()),
            };
            let changed = changed.and(endpoint.set_password(Some(password)));
            changed.map_err(|()| rig("the broker's endpoint takes no password"))?;
            Ok::<_, Abort>(endpoint.into())
        });
        let direct = self.job.description.can(capability::DIRECT);
        let reach = |server: Option<&str>| {
            let (server, link) = server.zip(self.links.get(server?))?;
            Some(self.endpoints.get(server)?.via(link))
        };
        let input = |channel| Port {
            server: reach(node.connects.as_deref()),
            ..plan::input(scenario, node, channel)
        };
        let output = |channel| {
            let server = node.connects.as_deref().or(plan::server(scenario, channel));
            let link = server
                .filter(|_| direct)
                .and_then(|server| self.links.get(server));
            Port {
                peer: link.map(FaultProxy::address),
                server: reach(server.filter(|_| node.binds.is_none())),
                ..plan::output(scenario, node, channel)
            }
        };
        Ok(Plan {
            namespace: self.namespace.clone(),
            node: name.to_owned(),
            group: scenario.group(name).to_owned(),
            broker: broker.transpose()?,
            binds: self.sockets(name).ok(),
            breakable: scenario.needs.contains(capability::BREAKABLE_SOCKETS),
            partitions: scenario.partitions,
            inputs: node.handles.iter().map(input).collect(),
            outputs: node.sends.iter().map(output).collect(),
            stubs: node.stubs.clone(),
            mount: node.mount,
            hosted: node.hosted,
            settings: plan::settings(node).map_err(rig)?,
        })
    }

    pub fn tell(&self, name: &str, command: Command) -> Result<(), Abort> {
        let (instance, node) = self.node(name)?;
        self.recorder
            .record(Event::Told(instance.clone(), command.clone()));
        std::panic::catch_unwind(AssertUnwindSafe(|| node.tell(command)))
            .map_err(|panic| panicked("a command", &*panic))
    }

    pub fn terminate(&self, name: &str) -> Result<(), Abort> {
        let (instance, node) = self.node(name)?;
        self.recorder.record(Event::Signalled(instance.clone()));
        node.terminate()
            .map_err(|error| rig(format!("`{name}` takes no signal: {error}")))
    }

    async fn remove(&mut self, name: &str) -> Result<(), Abort> {
        let Some(launch) = self.nodes.get_mut(name) else {
            return Ok(());
        };
        let Some(node) = launch.node.take() else {
            return Ok(());
        };
        self.recorder
            .record(Event::Removed(launch.instance.clone()));
        let removed = self
            .guarded("its removal", async { node.remove().await })
            .await;
        // A process that dies loses its connections; a node in this process may leave some open.
        if let (Some(link), Some(_)) = (self.links.get(name), &self.job.broker) {
            link.cut().await;
        }
        removed
    }

    pub async fn remove_nodes(&mut self) -> Result<(), Abort> {
        let mut removed = Ok(());
        for name in self.job.scenario.nodes.keys() {
            removed = removed.and(self.remove(name).await);
        }
        for link in self.links.values() {
            link.refuse().await;
        }
        removed
    }

    /// The links that a client in this process may need in order to end. librdkafka keeps its
    /// threads and sockets for as long as no broker has answered its last commit.
    pub fn into_needed_links(self) -> Vec<FaultProxy> {
        let broker = self.job.broker.as_ref();
        let kafka = broker.filter(|broker| broker.kind() == BrokerKind::Kafka);
        let routed = |link: FaultProxy| kafka.map(|broker| broker.route(&link)).map(|()| link);
        self.links.into_values().filter_map(routed).collect()
    }

    pub async fn clean_up(&mut self) -> Result<(), Abort> {
        let Some(witness) = self.witness.take() else {
            return Ok(());
        };
        let (mut queues, mut exchanges) = (BTreeSet::new(), BTreeSet::new());
        for Launch { addresses, .. } in self.nodes.values() {
            exchanges.extend(addresses.exchanges.iter().map(String::as_str));
            for input in addresses.inputs.values() {
                if let InputAddress::Queue {
                    source,
                    dead_letters,
                    ..
                } = input
                {
                    queues.extend([source, dead_letters]);
                }
            }
        }
        let (queues, exchanges) = (Vec::from_iter(queues), Vec::from_iter(exchanges));
        self.witnessed(witness.clean_up(&queues, &exchanges)).await
    }

    fn node(&self, name: &str) -> Result<(&Instance, &dyn Node), Abort> {
        let launch = self.nodes.get(name);
        let node = launch.and_then(|launch| Some((&launch.instance, launch.node.as_deref()?)));
        node.ok_or_else(|| rig(format!("`{name}` is not running")))
    }

    pub fn link(&self, name: &str) -> Result<&FaultProxy, Abort> {
        let link = self.links.get(name);
        link.ok_or_else(|| rig("the subject uses no network, so there is no link to break"))
    }

    /// The node's link, and on ZeroMQ also the one to its publisher.
    pub fn all_links(&self, name: &str) -> Result<Vec<&FaultProxy>, Abort> {
        let second = self
            .endpoints
            .get(name)
            .map(|endpoints| &endpoints.publisher_link);
        Ok(Vec::from_iter([self.link(name)?].into_iter().chain(second)))
    }

    /// The ZeroMQ endpoints that a node binds, if it binds any.
    pub fn sockets(&self, name: &str) -> Result<Sockets, Abort> {
        let owner = self.job.scenario.nodes[name].binds.as_deref();
        let endpoints = self.endpoints.get(owner.unwrap_or(name));
        endpoints
            .map(Endpoints::own)
            .ok_or_else(|| rig("the subject has no ZeroMQ sockets"))
    }

    pub fn addresses(&self, name: &str) -> Result<&Addresses, Abort> {
        let addresses = self.nodes.get(name).map(|launch| &launch.addresses);
        addresses.ok_or_else(|| rig(format!("`{name}` was not launched")))
    }

    pub fn witness(&self) -> Result<Arc<dyn QueueWitness>, Abort> {
        let witness = self.witness.clone();
        witness.ok_or_else(|| rig("the subject declares queues, and nothing can read them"))
    }

    /// A call to a witness, which has the suite's patience to succeed in.
    pub async fn witnessed<T>(
        &self,
        call: impl Future<Output = Result<T, WitnessError>>,
    ) -> Result<T, Abort> {
        match tokio::time::timeout(self.job.patience, call).await {
            Ok(result) => result.map_err(|error| rig(format!("the witness failed: {error}"))),
            Err(_) => Err(rig("the witness got no answer")),
        }
    }

    /// A call into the subject's code, which may hang or panic.
    async fn guarded<T>(&self, what: &str, call: impl Future<Output = T>) -> Result<T, Abort> {
        let call = AssertUnwindSafe(call).catch_unwind();
        match tokio::time::timeout(self.job.patience, call).await {
            Ok(result) => result.map_err(|panic| panicked(what, &*panic)),
            Err(_) => Err(Box::new(Event::SubjectBroke(format!("hung in {what}")))),
        }
    }
}

/// The broker's password. A short one, such as `guest`, is also an ordinary word, and counts only
/// where it stands in a URI.
pub(crate) fn secret(broker: &Broker) -> Option<String> {
    let anywhere = (Ipv4Addr::LOCALHOST, 1).into();
    let endpoint = url::Url::parse(&broker.endpoint_via(anywhere)).ok()?;
    Some(match endpoint.password()? {
        short if short.len() < 12 => format!(":{short}@"),
        long => long.to_owned(),
    })
}

fn panicked(what: &str, panic: &(dyn std::any::Any + Send)) -> Abort {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    let how = format!("panicked in {what}: {}", text.unwrap_or("no message"));
    Box::new(Event::SubjectBroke(how))
}
