//! HTTP for the busproof bus: the REST transport, the health routes, and a host that ties them to
//! SIGTERM.
//!
//! [`RestServer`] and [`health_routes`] hand out [`axum::Router`]s to mount in a server of your
//! own. [`host`] is that server in one call.

mod client;
mod connection;
mod gate;
mod headers;
mod health;
mod host;
mod server;

pub use axum;
pub use client::RestClient;
pub use gate::gated;
pub use health::health_routes;
pub use host::{HostError, host, host_all, host_all_until, host_until};
pub use server::RestServer;

/// The path below which AnyProtocol services are served, unless they choose another.
pub const DEFAULT_PREFIX: &str = "/anyprotocol";

/// What keeps `channel` from being a path, if anything.
fn channel_problem(channel: &str) -> Option<String> {
    let bad_segment = |segment: &str| matches!(segment.trim(), "" | "." | "..");
    let bad = channel.contains(['{', '}', '?', '#']) || channel.split('/').any(bad_segment);
    bad.then(|| {
        format!("the channel `{channel}` is no path: it has `{{`, `}}`, `?`, `#`, or a blank or dot segment")
    })
}

/// Runs the samples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rest.md")]
struct Manual;
