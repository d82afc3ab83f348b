use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A ZeroMQ peer that is no client of the node's service.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    /// The node, which has bound its sockets.
    pub node: String,
    /// The peer's name in this scenario.
    pub id: String,
    /// The socket to which it connects.
    pub socket: Socket,
    /// What it does there.
    pub does: Conduct,
}

/// The two sockets of a ZeroMQ server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Socket {
    /// The one to which clients send.
    Router,
    /// The one on which the server publishes.
    Publisher,
}

/// What a peer can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Conduct {
    /// It subscribes to everything, and reads.
    Listens,
    /// It subscribes to everything, and reads nothing.
    NeverReads,
    /// It connects, and says nothing.
    StaysSilent,
    /// Its handshake announces a command of 2^50 bytes.
    AnnouncesHugeCommand,
    /// It announces a frame of 2^50 bytes.
    AnnouncesHugeFrame,
    /// It sends a message whose parts never end.
    SendsEndlessParts,
}
