//! The HTTP plumbing that the REST, gRPC and MCP transports share. It is no transport itself, and
//! a service has no need to name it.

pub mod budget;
pub mod client;
pub mod connect;
pub mod server;

/// The largest HTTP/2 frame that our clients and our host accept. h2 makes a system call for each
/// large frame that it sends, and by default they end at 16 KiB.
pub const HTTP2_FRAME_BYTES: u32 = 128 << 10;
