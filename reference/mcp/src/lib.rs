//! The Model Context Protocol for the busproof bus.
//!
//! [`McpServer`] offers the operations that are marked as tools, over streamable HTTP or stdio.
//! [`McpClient`] calls them from another bus.

mod catalog;
mod client;
mod headers;
mod outcome;
mod server;
mod shape;

pub use axum;
pub use client::McpClient;
pub use headers::HEADERS_META_KEY;
pub use server::McpServer;

/// The path at which [`McpServer::router`] serves.
pub const PATH: &str = "/mcp";

/// Runs the samples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/mcp.md")]
struct Manual;
