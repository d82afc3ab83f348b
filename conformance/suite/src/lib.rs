//! The busproof runner: holds any implementation to the specification through a harness.
