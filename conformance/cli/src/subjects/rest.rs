use busproof_conformance::harness::{Description, LaunchError, Plan};
use busproof_conformance::spec::capability::{HTTP, PEERS};
use busproof_kit::{Equipment, MAIN, Rig};
use busproof_rest::{DEFAULT_PREFIX, RestClient};

/// A REST server for a node's inputs, and a client for each of its outputs.
pub struct RestRig;

impl Rig for RestRig {
    fn describe(&self) -> Description {
        super::description("rest", &[HTTP, PEERS])
    }

    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError> {
        equipment.serve_http(MAIN, plan, |port| port.via.is_none());
        equipment.add_clients(plan, |port| {
            Some(RestClient::new(&format!(
                "http://{}{DEFAULT_PREFIX}",
                port.peer?
            )))
        })
    }
}
