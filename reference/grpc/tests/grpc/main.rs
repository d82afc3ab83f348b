//! The gRPC transport on real listeners, with itself and with foreign peers.

mod arrival;
mod client;
mod health;
mod lifecycle;
mod rig;
mod server;
mod streams;
