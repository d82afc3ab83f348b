//! The contract and event macros of the busproof bus.
