//! The conformance harness for anything built on the busproof bus.
