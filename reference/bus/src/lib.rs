//! A message bus with typed contracts, honest readiness and a drain that loses nothing.
//!
//! Declare what a service offers with [`contract`] and [`derive@Event`], give [`Bus::builder`] its
//! handlers and transports, and [run](Bus::run_until) the bus. Neither contracts nor handlers name
//! a transport.
//!
//! | To | See |
//! |---|---|
//! | Handle a message, and send from a handler | [`Context`] |
//! | Call or publish | [`Bus::client`], [`Bus::publish`], [`CallOptions`], [`Error`] |
//! | Stream a reply | [`Items`], [`ItemStream`] |
//! | Answer probes, and stop | [`Bus::health`], [`Bus::stop`], [`Settings`] |
//! | Run without a broker | [`memory`] |
//! | Write a transport | [`transport`] |

mod builder;
mod bus;
mod context;
mod contract;
mod credit;
mod endpoint;
mod error;
mod health;
mod inbound;
mod items;
mod lifecycle;
mod log;
#[doc(hidden)]
pub mod macro_support;
pub mod memory;
mod outbound;
mod pulse;
mod serializer;
mod settings;
mod signal;
mod tool;
pub mod transport;

pub use builder::{BusBuilder, Intake};
pub use bus::Bus;
pub use busproof_macros::{Event, contract};
pub use busproof_wire as wire;
pub use busproof_wire::{Fault, FaultDetail};
pub use context::Context;
pub use contract::{Client, Empty, Event, Operation, OperationKind, Publisher, Service};
pub use endpoint::{Authorizer, Endpoint, HandlerError, HandlerService, Invocation};
pub use erased_serde;
pub use error::{ConfigError, Error, Fate, StartError, TransportFailure};
pub use health::{Health, TransportHealth};
pub use items::Items;
pub use lifecycle::{Admission, State, StopReport};
pub use outbound::{CallOptions, Caller, ItemStream};
pub use serializer::{Reader, Serializer};
pub use settings::Settings;
pub use signal::shutdown_signal;
pub use tokio_util::sync::CancellationToken;
pub use tool::Tool;

/// Runs the samples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bus.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/streams.md")]
struct StreamsManual;
