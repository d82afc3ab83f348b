//! The busproof specification: chapters of numbered requirements, and scenarios that cite them.
//!
//! [`Spec::embedded`] is the copy built into this crate, and [`Spec::load`] reads a folder of the
//! same shape. Both check every file, so what they return can be run.

pub mod action;
pub mod capability;
mod error;
mod files;
mod hex;
mod parse;
mod ranges;
mod references;
mod requirement;
mod scenario;
mod schema;
mod settings;
mod shorthand;
mod spec;

pub use self::hex::Hex;
pub use action::Action;
pub use error::{Problem, SpecError};
pub use requirement::{Level, Requirement};
pub use scenario::{ChannelKind, NodeSpec, Readiness, Scenario, Step, StubCall, StubSpec};
pub use schema::scenario_schema;
pub use settings::{Codec, EnvelopeFormat, Settings, Span, Wrapper};
pub use spec::{Chapter, Spec};

/// The version of the specification's format and of its embedded text.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
