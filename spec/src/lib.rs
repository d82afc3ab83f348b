//! The busproof specification: requirements and scenarios, parsed and embedded.
