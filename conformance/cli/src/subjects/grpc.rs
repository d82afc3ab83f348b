use busproof_conformance::harness::{Description, InputAddress, LaunchError, Plan};
use busproof_conformance::spec::capability::{GRPC, PEERS, STREAMS};
use busproof_grpc::{GrpcClient, GrpcServer};
use busproof_kit::{Equipment, MAIN, Rig};

/// A gRPC server for a node's inputs, and a client for each of its outputs.
pub struct GrpcRig;

impl Rig for GrpcRig {
    fn describe(&self) -> Description {
        super::description("grpc", &[GRPC, PEERS, STREAMS])
    }

    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError> {
        let codec = super::codec(plan);
        equipment.bus_routes = busproof_grpc::health_routes;
        if equipment.locate_inputs(plan, |_| InputAddress::Grpc) {
            let server = codec.map_or_else(GrpcServer::new, GrpcServer::with_codec);
            equipment.mount(plan, || server.router());
            equipment.add(MAIN, server);
        }
        equipment.add_clients(plan, |port| {
            let client = GrpcClient::new(&format!("http://{}", port.peer?));
            Some(codec.into_iter().fold(client, GrpcClient::with_codec))
        })
    }
}
