use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use busproof::transport::Transport;
use busproof::{Bus, BusBuilder, Operation};
use busproof_conformance::harness::{
    Addresses, Description, InputAddress, LaunchError, Plan, Port,
};
use busproof_conformance::spec::capability;
use busproof_conformance::witness::QueueWitness;
use busproof_rest::{DEFAULT_PREFIX, RestServer};
use futures_util::future::BoxFuture;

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
        let mut description = QueueRig::describe(self);
        description
            .capabilities
            .insert(capability::STREAMS.to_owned());
        description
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
    /// Makes more routes for that listener, once the bus is built.
    pub bus_routes: fn(&Bus) -> Router,
    /// Adds what the transport needs to know of an operation without a `via`.
    pub annotate: fn(&Port, Operation) -> Operation,
    /// Ends the tasks that drive its sockets, when it is polled.
    pub break_sockets: Option<BoxFuture<'static, ()>>,
    pub(crate) builder: BusBuilder,
}

impl Equipment {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self {
            addresses: Addresses::default(),
            routes: Router::new(),
            senders: BTreeMap::new(),
            bus_routes: |_| Router::new(),
            annotate: |_, operation| operation,
            break_sockets: None,
            builder: Bus::builder(&plan.group).settings(translate::bus_settings(&plan.settings)),
        }
    }

    /// Adds a transport to its bus.
    pub fn add(&mut self, name: &str, transport: impl Transport) {
        let builder = std::mem::replace(&mut self.builder, Bus::builder(""));
        self.builder = builder.transport(name, transport);
    }

    /// Adds `routes` to its listener, unless the plan says not to mount them.
    pub fn mount(&mut self, plan: &Plan, routes: impl FnOnce() -> Router) {
        if plan.mount {
            self.routes = std::mem::take(&mut self.routes).merge(routes());
        }
    }

    /// Adds a client for each output. `client` makes one, or none if the output has no server.
    pub fn add_clients<T: Transport>(
        &mut self,
        plan: &Plan,
        client: impl Fn(&Port) -> Option<T>,
    ) -> Result<(), LaunchError> {
        let serves = plan.inputs.iter().any(|port| port.via.is_none());
        for (index, port) in plan.outputs.iter().enumerate() {
            let alone =
                || LaunchError::Unsupported(format!("sending `{}` with no server", port.channel));
            let name = match index == 0 && !serves {
                true => MAIN.to_owned(),
                false => format!("to-{}", port.channel),
            };
            self.add(&name, client(port).ok_or_else(alone)?);
            self.senders.insert(port.channel.clone(), name);
        }
        Ok(())
    }

    /// Records where the inputs without a `via` are, and returns whether there are any.
    pub fn locate_inputs(&mut self, plan: &Plan, address: impl Fn(&Port) -> InputAddress) -> bool {
        let inputs = plan.inputs.iter().filter(|port| port.via.is_none());
        self.addresses
            .inputs
            .extend(inputs.map(|port| (port.channel.clone(), address(port))));
        !self.addresses.inputs.is_empty()
    }

    /// Adds a REST server for the inputs that are `wanted`, unless there are none.
    pub fn serve_http(&mut self, name: &str, plan: &Plan, wanted: impl Fn(&Port) -> bool) {
        let inputs: Vec<_> = plan.inputs.iter().filter(|port| wanted(port)).collect();
        if inputs.is_empty() {
            return;
        }
        let limit = plan.settings.max_body_bytes;
        let server = limit.map_or_else(RestServer::new, |bytes| {
            RestServer::with_body_limit(bytes as usize)
        });
        self.mount(plan, || Router::new().nest(DEFAULT_PREFIX, server.router()));
        for Port { channel, .. } in inputs {
            let path = InputAddress::Path(format!("{DEFAULT_PREFIX}/{channel}"));
            self.addresses.inputs.insert(channel.clone(), path);
        }
        self.add(name, server);
    }
}
