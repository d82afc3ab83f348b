//! The ZeroMQ transport of the busproof bus: one server, many clients and no broker.
//!
//! [`ZeroMq::bind`] is the server, with a ROUTER and a PUB endpoint, and [`ZeroMq::connect`] is a
//! client, with a DEALER and a SUB. Messages are delivered at most once. There is no
//! authentication and no encryption.

mod client;
mod connection;
mod dead_letters;
mod endpoint;
mod guard;
mod inbound;
mod log;
mod options;
mod outbound;
mod room;
mod run;
mod server;
mod socket;
mod transport;

pub use options::ZeroMqOptions;
pub use transport::ZeroMq;

/// The longest channel name, in bytes.
const MAX_CHANNEL_BYTES: usize = 1024;

/// Runs the samples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/zeromq.md")]
struct Manual;
