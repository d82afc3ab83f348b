use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use busproof::transport::Transport;
use busproof::{Bus, BusBuilder};
use busproof_conformance::harness::{
    Addresses, Description, InputAddress, LaunchError, Plan, Port,
};
use busproof_conformance::witness::QueueWitness;
use busproof_rest::{DEFAULT_PREFIX, RestServer};

use crate::translate;

/// The name of the transport that carries every channel which a plan does not route elsewhere.
pub const MAIN: &str = "main";

/// Puts the transport under test on a node.
pub trait Rig: Send + Sync + 'static {
    /// The subject's name, version and broker, and the capabilities that its transport adds to the
    /// bus's: such as `peers`, `queues`, `broker`, `volatile` or `http`.
    fn describe(&self) -> Description;

    /// Adds transports, and says where the inputs without a `via` can be found.
    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError>;

    /// See [`Harness::witness`](busproof_conformance::harness::Harness::witness).
    fn witness(&self, _namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        None
    }
}

/// The [`Rig`] of one transport that sends and subscribes.
pub trait QueueRig: Send + Sync + 'static {
    /// The transport under test.
    type Transport: Transport;

    /// See [`Rig::describe`].
    fn describe(&self) -> Description;

    /// The transport for one node, with the plan's namespace, broker, timers and size limit.
    fn transport(&self, plan: &Plan) -> Result<Self::Transport, LaunchError>;

    /// The queues in which that transport keeps a group's messages on a channel.
    fn address(&self, plan: &Plan, channel: &str, group: &str) -> InputAddress;

    /// The exchanges that it declares.
    fn exchanges(&self, _plan: &Plan) -> Vec<String> {
        Vec::new()
    }

    /// See [`Rig::witness`].
    fn witness(&self, _namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        None
    }
}

impl<Q: QueueRig> Rig for Q {
    fn describe(&self) -> Description {
        QueueRig::describe(self)
    }

    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError> {
        equipment.add(MAIN, self.transport(plan)?);
        equipment.addresses.exchanges = self.exchanges(plan);
        // Also for an input that a scenario misroutes on purpose: its queue is then just absent.
        for port in &plan.inputs {
            let group = translate::operation(port).group(&plan.group);
            let address = self.address(plan, &port.channel, &group);
            equipment
                .addresses
                .inputs
                .insert(port.channel.clone(), address);
        }
        Ok(())
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        QueueRig::witness(self, namespace)
    }
}

/// A node that is being put together.
pub struct Equipment {
    /// Where witnesses find it.
    pub addresses: Addresses,
    /// What its HTTP listener serves, besides the health routes.
    pub routes: Router,
    /// The transport of each output that is not on [`MAIN`], by channel.
    pub senders: BTreeMap<String, String>,
    pub(crate) builder: BusBuilder,
}

impl Equipment {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self {
            addresses: Addresses::default(),
            routes: Router::new(),
            senders: BTreeMap::new(),
            builder: Bus::builder(&plan.group).settings(translate::bus_settings(&plan.settings)),
        }
    }

    /// Adds a transport to its bus.
    pub fn add(&mut self, name: &str, transport: impl Transport) {
        let builder = std::mem::replace(&mut self.builder, Bus::builder(""));
        self.builder = builder.transport(name, transport);
    }

    /// Adds a REST server for the inputs that are `wanted`, unless there are none. Returns whether
    /// it did.
    pub fn serve_http(&mut self, name: &str, plan: &Plan, wanted: impl Fn(&Port) -> bool) -> bool {
        let inputs: Vec<_> = plan.inputs.iter().filter(|port| wanted(port)).collect();
        if inputs.is_empty() {
            return false;
        }
        let limit = plan.settings.max_body_bytes;
        let server = limit.map_or_else(RestServer::new, |bytes| {
            RestServer::with_body_limit(bytes as usize)
        });
        if plan.mount {
            self.routes = std::mem::take(&mut self.routes).nest(DEFAULT_PREFIX, server.router());
        }
        for Port { channel, .. } in inputs {
            let path = InputAddress::Path(format!("{DEFAULT_PREFIX}/{channel}"));
            self.addresses.inputs.insert(channel.clone(), path);
        }
        self.add(name, server);
        true
    }
}
