use std::time::Duration;

use busproof_wire::{Headers, Text, header};
use tokio_util::sync::CancellationToken;

use crate::Settings;

/// Options for the calls of one [client](crate::Client::with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CallOptions {
    pub(super) headers: Headers,
    pub(super) timeout: Option<Duration>,
    pub(super) attempt_timeout: Option<Duration>,
    pub(super) cancellation: Option<CancellationToken>,
    pub(super) immediate: bool,
}

impl CallOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn add(&mut self, more: Self) {
        self.headers.extend(more.headers);
        self.timeout = more.timeout.or(self.timeout);
        self.attempt_timeout = more.attempt_timeout.or(self.attempt_timeout);
        self.cancellation = more.cancellation.or(self.cancellation.take());
        self.immediate |= more.immediate;
    }

    /// Adds a header. Those by which the bus routes and correlates are its own, and are ignored.
    pub fn header(mut self, name: impl Into<Text>, value: impl Into<Text>) -> Self {
        self.headers.insert(name, value);
        self
    }

    /// Presents a credential to the peer's [`Authorizer`](crate::Authorizer).
    pub fn credential(self, token: impl Into<Text>) -> Self {
        self.header(header::AUTH_TOKEN, token)
    }

    /// Sets the ordering key. See [`Event::key`](crate::Event::key).
    pub fn key(self, key: impl Into<Text>) -> Self {
        self.header(header::PARTITION_KEY, key)
    }

    /// Replaces [`Settings::request_timeout`], or [`Settings::send_timeout`] for a one-way message.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout.min(Settings::LONGEST));
        self
    }

    /// Limits each attempt of an idempotent request, so that one that is lost leaves time for
    /// another. See [`Settings::call_attempts`].
    pub fn attempt_timeout(mut self, timeout: Duration) -> Self {
        self.attempt_timeout = Some(timeout.min(Settings::LONGEST));
        self
    }

    /// Ends calls with [`Error::Cancelled`](crate::Error::Cancelled) once `token` is cancelled.
    pub fn cancellation(mut self, token: CancellationToken) -> Self {
        self.cancellation = Some(token);
        self
    }

    /// Inside a handler: sends at once, whether or not the handler goes on to succeed.
    pub fn immediate(mut self) -> Self {
        self.immediate = true;
        self
    }
}
