//! The HTTP plumbing that the REST, gRPC and MCP transports share. It is no transport itself, and
//! a service has no need to name it.

pub mod client;
pub mod connect;
pub mod server;
