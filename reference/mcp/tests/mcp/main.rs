//! The MCP transport on real listeners and pipes, against rmcp's peers and hand-written messages.

mod building;
mod client;
mod http;
mod pipes;
mod shop;
