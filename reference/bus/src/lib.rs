//! A message bus with typed contracts, honest readiness and a drain that loses nothing.

mod builder;
mod bus;
mod context;
mod contract;
mod endpoint;
mod error;
mod health;
mod inbound;
mod lifecycle;
mod log;
#[doc(hidden)]
pub mod macro_support;
pub mod memory;
mod outbound;
mod settings;
mod signal;
pub mod transport;

pub use builder::{BusBuilder, Intake};
pub use bus::Bus;
pub use busproof_macros::{Event, contract};
pub use busproof_wire as wire;
pub use busproof_wire::{Fault, FaultDetail};
pub use context::Context;
pub use contract::{Client, Empty, Event, Operation, OperationKind, Publisher, Service};
pub use endpoint::{Authorizer, Endpoint, HandlerError, HandlerService, Invocation};
pub use error::{ConfigError, Error, Fate, StartError, TransportFailure};
pub use health::{Health, TransportHealth};
pub use lifecycle::{Admission, State, StopReport};
pub use outbound::{CallOptions, Caller};
pub use settings::Settings;
pub use signal::shutdown_signal;
pub use tokio_util::sync::CancellationToken;
