//! A message bus with typed contracts, honest readiness and a drain that loses nothing.
