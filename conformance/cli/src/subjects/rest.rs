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
        let serves = equipment.serve_http(MAIN, plan, |port| port.via.is_none());
        for (index, port) in plan.outputs.iter().enumerate() {
            let alone =
                || LaunchError::Unsupported(format!("sending `{}` with no server", port.channel));
            let client = RestClient::new(&format!(
                "http://{}{DEFAULT_PREFIX}",
                port.peer.ok_or_else(alone)?
            ));
            let name = if index == 0 && !serves {
                MAIN.to_owned()
            } else {
                format!("to-{}", port.channel)
            };
            equipment.add(&name, client);
            equipment.senders.insert(port.channel.clone(), name);
        }
        Ok(())
    }
}
