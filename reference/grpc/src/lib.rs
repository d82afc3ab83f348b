//! gRPC for the busproof bus: the transport, and the standard health service.
//!
//! [`GrpcServer`] and [`health_routes`] hand out [`axum::Router`]s for any server that speaks
//! HTTP/2. [`GrpcServer::service`] and [`health_service`] are the same for tonic's own server.

mod client;
mod framing;
mod health;
mod server;
mod timeout;

use busproof::wire::codec::Codec;
pub use client::GrpcClient;
pub use health::{BusHealth, health_routes, health_service};
pub use server::{GrpcServer, GrpcService};
pub use {axum, tonic};

const SERVICE: &str = "anyprotocol.Transport";
const UNARY: &str = "/anyprotocol.Transport/Unary";
const SERVER_STREAM: &str = "/anyprotocol.Transport/ServerStream";

/// The trailer with which our server vouches that it turned a call away before any handler ran.
/// A status alone cannot say so, since proxies send the same ones.
const FAULT_CODE: &str = "cl-fault-code";

/// The binary codec, within the 4 MiB that gRPC peers accept unless they are told otherwise.
fn default_codec() -> Codec {
    const LIMIT: usize = 4 << 20;
    let mut codec = Codec::default();
    codec.limits.frame_bytes = LIMIT;
    codec.limits.body_bytes = LIMIT;
    codec.limits.decompressed_bytes = LIMIT;
    codec
}

/// Runs the samples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/grpc.md")]
struct Manual;
