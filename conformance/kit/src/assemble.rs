//! From a plan to a bus.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use axum::Router;
use busproof::{Bus, ConfigError, Intake};
use busproof_conformance::harness::{Addresses, LaunchError, Plan, Port, Reporter};
use busproof_conformance::spec::capability::VIA_HTTP;
use futures_util::future::BoxFuture;

use crate::puppet::{Doorkeeper, Puppets};
use crate::stub::Stub;
use crate::{Equipment, MAIN, Rig, translate};

pub(crate) struct Assembly {
    /// A bus that cannot be built is a start that fails, as far as the suite is concerned.
    pub bus: Result<Bus, ConfigError>,
    pub stubs: BTreeMap<String, Stub>,
    pub routes: Router,
    pub addresses: Addresses,
    pub break_sockets: Option<BoxFuture<'static, ()>>,
}

pub(crate) fn assemble(
    rig: &dyn Rig,
    plan: &Plan,
    puppets: &Arc<Puppets>,
    reporter: &Reporter,
) -> Result<Assembly, LaunchError> {
    let mut equipment = Equipment::new(plan);
    rig.equip(plan, &mut equipment)?;
    equipment.serve_http(VIA_HTTP, plan, |port| port.via.as_deref() == Some(VIA_HTTP));
    let state = Arc::new(OnceLock::new());
    let mut stubs = BTreeMap::new();
    for (name, behaviour) in &plan.stubs {
        let stub = Stub::new(name, behaviour.clone(), state.clone(), reporter.clone());
        equipment.add(name, stub.clone());
        stubs.insert(name.clone(), stub);
    }
    let Equipment {
        addresses,
        mut routes,
        senders,
        bus_routes,
        annotate,
        break_sockets,
        mut builder,
    } = equipment;
    let operation = |port: &Port| match port.via {
        None => annotate(port, translate::operation(port)),
        Some(_) => translate::operation(port),
    };
    for port in &plan.inputs {
        let mut intake = Intake::on(port.via.as_deref().unwrap_or(MAIN));
        if port.per_replica {
            intake = intake.per_replica();
        }
        builder = builder.endpoint(intake, puppets.endpoint(operation(port)));
    }
    for port in &plan.outputs {
        let via = port
            .via
            .as_ref()
            .or(senders.get(&port.channel))
            .map_or(MAIN, String::as_str);
        builder = builder.calls_named(&port.channel, vec![operation(port)], Some(via));
    }
    let bus = builder.authorizer(Doorkeeper).build();
    if let Ok(bus) = &bus {
        state.get_or_init(|| bus.watch_state());
        routes = routes.merge(bus_routes(bus));
    }
    Ok(Assembly {
        bus,
        stubs,
        routes,
        addresses,
        break_sockets,
    })
}
