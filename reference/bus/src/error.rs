use std::fmt::Display;

use busproof_wire::Fault;
use busproof_wire::fault::code;

use crate::State;
use crate::transport::TransportError;

/// Why a send or a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The peer found the message invalid. The fault's details say how.
    #[error("the peer found the message invalid: {0}")]
    Validation(Fault),
    /// The peer answered with any other fault.
    #[error("the peer answered with a fault: {0}")]
    Fault(Fault),
    /// No reply came in time.
    #[error("no reply came before the deadline")]
    Timeout,
    /// The caller gave up, or the bus was stopped by force.
    #[error("the call was cancelled")]
    Cancelled,
    /// The peer or broker could not be reached, or could not be understood.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The bus is not started, or has finished draining.
    #[error("the bus is {0}, and sends nothing")]
    NotRunning(State),
    /// The builder was not told of this client or event.
    #[error("`{0}` was not declared with `calls` or `publishes` when the bus was built")]
    NotDeclared(String),
    /// The payload cannot be written.
    #[error("the payload cannot be serialized")]
    Serialize(#[source] crate::HandlerError),
    /// The ordering key is blank, which a subscriber would take for no key.
    #[error("the ordering key is blank")]
    BlankKey,
    /// A send or an item depended on a handler that has already ended.
    #[error("the handler that this send depends on has ended")]
    HandlerEnded,
    /// A table of the bus is full.
    #[error("there are more than {limit} {what}")]
    TooMany {
        /// What it holds.
        what: &'static str,
        /// Its size.
        limit: usize,
    },
}

/// What became of a message whose send or call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It was not accepted, so sending it again cannot do its work twice.
    Refused,
    /// It may have been delivered, and may have had effects.
    Unknown,
}

impl Error {
    /// Whether the same call may succeed later. See [`fate`](Self::fate) for whether to try.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Validation(fault) | Self::Fault(fault) => fault.retryable,
            Self::Transport(error) => error.kind().is_retryable(),
            Self::Timeout => true,
            _ => false,
        }
    }

    /// What became of the message.
    pub fn fate(&self) -> Fate {
        match self {
            Self::Fault(fault) => match fault.code.as_str() {
                code::PERMISSION_DENIED
                | code::ROUTE_NOT_FOUND
                | code::REQUEST_BODY_TOO_LARGE
                | code::RETRYABLE_UNAVAILABLE => Fate::Refused,
                _ => Fate::Unknown,
            },
            Self::Transport(error) => error.fate(),
            Self::Timeout | Self::Cancelled => Fate::Unknown,
            Self::Validation(_)
            | Self::NotRunning(_)
            | Self::NotDeclared(_)
            | Self::Serialize(_)
            | Self::BlankKey
            | Self::HandlerEnded
            | Self::TooMany { .. } => Fate::Refused,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault.code.as_str() {
            code::VALIDATION_FAILED => Self::Validation(fault),
            code::DEADLINE_EXCEEDED => Self::Timeout,
            _ => Self::Fault(fault),
        }
    }
}

/// Everything that is wrong with a bus's settings, contracts and transports.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("the bus is misconfigured:{}", list(.problems))]
pub struct ConfigError {
    /// One sentence for each mistake.
    pub problems: Vec<String>,
}

/// Why a start failed. Whatever it had set up has been taken down again.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Every transport failure of the start, and then of its rollback.
    #[error("the bus could not start:{}", list(.0))]
    Failed(Vec<TransportFailure>),
    /// A stop or a disposal came first. It holds the transport failures up to then.
    #[error("the bus was stopped before it had started{}", list(.0))]
    Interrupted(Vec<TransportFailure>),
    /// Disposal is final.
    #[error("the bus is disposed, and cannot start again")]
    Disposed,
}

/// `main` prints its error with `Debug`, and these are lists that somebody has to read.
macro_rules! debug_as_display {
    ($($error:ty),*) => {$(
        impl std::fmt::Debug for $error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Display::fmt(self, f)
            }
        }
    )*};
}
debug_as_display!(ConfigError, StartError);

/// One thing that one transport failed to do.
#[derive(Clone, Debug, thiserror::Error)]
#[error("transport `{transport}` could not {action}: {error}")]
pub struct TransportFailure {
    /// The transport's name.
    pub transport: String,
    /// What it was asked, such as ``subscribe to `orders` ``.
    pub action: String,
    /// What it said.
    pub error: TransportError,
}

fn list(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("\n  - {item}")).collect()
}
