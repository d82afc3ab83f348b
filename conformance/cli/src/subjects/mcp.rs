use busproof::{Empty, Operation, Tool};
use busproof_conformance::harness::{Description, InputAddress, LaunchError, Payload, Plan, Port};
use busproof_conformance::spec::ChannelKind;
use busproof_conformance::spec::capability::{MCP, PEERS};
use busproof_kit::{Equipment, MAIN, Rig};
use busproof_mcp::{McpClient, McpServer};

const PATH: &str = "/mcp";

/// An MCP server with a tool for each of a node's inputs, and a client for each of its outputs.
pub struct McpRig;

impl Rig for McpRig {
    fn describe(&self) -> Description {
        super::description("mcp", &[MCP, PEERS])
    }

    fn equip(&self, plan: &Plan, equipment: &mut Equipment) -> Result<(), LaunchError> {
        equipment.annotate = mark;
        let address = |port: &Port| InputAddress::Tool {
            path: PATH.to_owned(),
            name: tool_name(port),
        };
        if equipment.locate_inputs(plan, address) {
            let limit = plan.settings.max_body_bytes.map(|bytes| bytes as usize);
            let server = limit.map_or_else(McpServer::new, McpServer::with_body_limit);
            equipment.mount(plan, || server.router());
            equipment.add(MAIN, server);
        }
        equipment.add_clients(plan, |port| {
            Some(McpClient::new(&format!("http://{}{PATH}", port.peer?)))
        })
    }
}

fn tool_name(port: &Port) -> String {
    format!("{}_handle", port.channel.replace('-', "_"))
}

fn mark(port: &Port, operation: Operation) -> Operation {
    let mut tool = match port.kind {
        _ if !port.tool => return operation,
        ChannelKind::Request => Tool::new::<Payload, Payload>(),
        _ => Tool::new::<Payload, Empty>(),
    };
    // A method keeps the name that the transport gives it, which the scenarios thereby check.
    tool.name = port.method.is_none().then(|| tool_name(port));
    operation.as_tool(tool)
}
