use std::fmt;

use crate::Fate;

/// A failure to reach a peer or broker, or to hear from it. Unlike a [`Fault`](crate::Fault) it
/// never crosses the wire. Its text is logged, so it must hold no credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} ({kind})")]
pub struct TransportError {
    kind: TransportErrorKind,
    fate: Fate,
    message: String,
}

impl TransportError {
    /// An error of `kind`, with its cause in words.
    pub fn new(kind: TransportErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self {
            kind,
            fate: kind.fate(),
            message,
        }
    }

    /// An error of `kind` that says `what` went wrong, and then gives `cause` and its causes.
    pub fn caused_by(
        kind: TransportErrorKind,
        what: impl fmt::Display,
        cause: &(dyn std::error::Error + 'static),
    ) -> Self {
        Self::new(
            kind,
            format_args!("{what}: {}", crate::log::describe(cause)),
        )
    }

    /// Says that the message may have been delivered in part, whatever its kind implies.
    #[must_use]
    pub fn perhaps_delivered(self) -> Self {
        Self {
            fate: Fate::Unknown,
            ..self
        }
    }

    /// What became of the message.
    pub fn fate(&self) -> Fate {
        self.fate
    }

    /// Its kind.
    pub fn kind(&self) -> TransportErrorKind {
        self.kind
    }

    /// Its cause in words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// The kinds of transport error. The kind decides retryability and, as a rule, the message's fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportErrorKind {
    /// There is no connection, and nothing was sent.
    Unreachable,
    /// The broker declined the message for now, as when a queue is full.
    Rejected,
    /// No queue takes a message that needs a recipient.
    Unroutable,
    /// The message is over a limit.
    TooLarge,
    /// Credentials or permissions were refused.
    Denied,
    /// A name, header or declaration cannot work as it is.
    Invalid,
    /// The connection was lost after the message may have left.
    Interrupted,
    /// No confirmation came in time.
    TimedOut,
    /// The answer made no sense.
    Protocol,
}

impl TransportErrorKind {
    /// Whether the same operation may succeed later.
    pub fn is_retryable(self) -> bool {
        self == Self::Rejected || self.is_outage()
    }

    fn fate(self) -> Fate {
        match self {
            Self::Interrupted | Self::TimedOut | Self::Protocol => Fate::Unknown,
            _ => Fate::Refused,
        }
    }

    /// Whether the peer gave no answer, so that the message itself is not in question.
    pub(crate) fn is_outage(self) -> bool {
        matches!(self, Self::Unreachable | Self::Interrupted | Self::TimedOut)
    }
}

impl fmt::Display for TransportErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreachable => "unreachable",
            Self::Rejected => "rejected",
            Self::Unroutable => "unroutable",
            Self::TooLarge => "too-large",
            Self::Denied => "denied",
            Self::Invalid => "invalid",
            Self::Interrupted => "interrupted",
            Self::TimedOut => "timed-out",
            Self::Protocol => "protocol",
        })
    }
}
