//! The runner: holds any implementation to the busproof specification.
//!
//! An implementation takes part through [`harness::Harness`], in this process or, through
//! [`driver::Driver`], as a child in any language. The runner plays each scenario against it,
//! records a [`history::History`], and [`judge`]s the history alone.
//!
//! [`Runner`] runs a selection and yields a [`report::Report`]; [`trials`] turns the same cases
//! into named tests for `cargo test`.
//!
//! This crate knows nothing of the reference bus, and shares only the wire formats with it.

mod case;
pub mod driver;
mod execute;
pub mod harness;
pub mod history;
pub mod judge;
pub mod report;
mod runner;
mod subject;
mod trial;
pub mod witness;

pub use busproof_spec as spec;
pub use runner::{Progress, Runner, Selection, SelectionError};
pub use subject::{Program, Subject};
pub use trial::trials;
