//! What the suite needs besides the transport: a rig, a witness and a server.

mod rig;
mod server;
mod witness;

pub use rig::{NatsRig, URL_VARIABLE};
pub use server::Server;
