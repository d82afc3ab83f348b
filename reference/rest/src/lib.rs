//! The REST transport, health routes and HTTP host of the busproof bus.
