//! What lapin's errors mean to the bus.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use busproof::transport::{TransportError, TransportErrorKind as Kind};
use lapin::protocol::{AMQPErrorKind, AMQPHardError, AMQPSoftError};
use lapin::{Error, ErrorKind};

const REFUSED: AMQPErrorKind = AMQPErrorKind::Soft(AMQPSoftError::ACCESSREFUSED);
const MISMATCH: AMQPErrorKind = AMQPErrorKind::Soft(AMQPSoftError::PRECONDITIONFAILED);
const NOT_ALLOWED: AMQPErrorKind = AMQPErrorKind::Hard(AMQPHardError::NOTALLOWED);

/// A failure to `action`, which sends no message.
pub(crate) fn of_operation(action: impl Display, error: &Error) -> TransportError {
    let kind = match (error.kind(), refusal(error)) {
        (_, Some((&REFUSED, _))) => Kind::Denied,
        // A limit on connections or channels passes. A virtual host that is missing or shut does not.
        (_, Some((&NOT_ALLOWED, text))) if !text.contains("reached") => Kind::Denied,
        (_, Some((&MISMATCH, _))) => Kind::Invalid,
        (ErrorKind::ChannelsLimitReached | ErrorKind::SerialisationError(_), _) => Kind::Invalid,
        (ErrorKind::InvalidProtocolVersion(_), _) => Kind::Protocol,
        _ => Kind::Unreachable,
    };
    TransportError::new(kind, format_args!("could not {action}: {error}"))
}

/// A failure to declare `object`. Given the argument in which an existing one differs, `remedy`
/// says which setting would agree with it.
pub(crate) fn of_declaration(
    object: impl Display,
    error: &Error,
    remedy: impl FnOnce(&str) -> &'static str,
) -> TransportError {
    if let Some((&MISMATCH, text)) = refusal(error)
        && let Some((_, rest)) = text.split_once("inequivalent arg '")
        && let Some((argument, _)) = rest.split_once('\'')
    {
        let why = format_args!(
            "{object} exists with other settings, and differs in `{argument}`; {}, or choose \
             another name, or delete it once what it holds has been moved or is of no value: {text}",
            remedy(argument)
        );
        return TransportError::new(Kind::Invalid, why);
    }
    of_operation(format_args!("declare {object}"), error)
}

/// A failed TLS handshake with `server`.
pub(crate) fn of_handshake(server: &str, error: &io::Error) -> TransportError {
    let kind = match error.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Kind::Invalid,
        _ => Kind::Unreachable,
    };
    TransportError::new(
        kind,
        format_args!("could not set up TLS with {server}: {error}"),
    )
}

/// The end of a channel on which a message awaited its confirmation.
///
/// Every such message gets the same error, whichever of them caused it. So this one counts as
/// refused only if the broker's words fit it.
pub(crate) fn of_publish(key: &str, body_bytes: usize, error: &Error) -> TransportError {
    let kind = match refusal(error) {
        Some((&REFUSED, text)) if !text.contains("to topic '") => Kind::Denied,
        Some((&REFUSED, text)) if text.contains(&format!("to topic '{key}'")) => Kind::Denied,
        Some((&MISMATCH, text)) if size_limit(text).is_some_and(|limit| body_bytes > limit) => {
            Kind::TooLarge
        }
        _ => Kind::Interrupted,
    };
    TransportError::new(
        kind,
        format_args!("a message for `{key}` was not confirmed: {error}"),
    )
}

/// There is no usable connection or channel, and nothing was sent.
pub(crate) fn unreachable(why: impl Display) -> TransportError {
    TransportError::new(Kind::Unreachable, why)
}

/// Gives the broker `limit` to finish `action`.
pub(crate) async fn within<T>(
    limit: Duration,
    action: &str,
    work: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, TransportError> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let why = format_args!("could not {action} within {limit:?}");
        Err(TransportError::new(Kind::TimedOut, why))
    })
}

fn refusal(error: &Error) -> Option<(&AMQPErrorKind, &str)> {
    match error.kind() {
        ErrorKind::ProtocolError(refusal) => Some((refusal.kind(), refusal.get_message().as_str())),
        _ => None,
    }
}

fn size_limit(text: &str) -> Option<usize> {
    text.rsplit_once("max size ")?.1.parse().ok()
}

#[cfg(test)]
mod tests {
    use lapin::protocol::AMQPError;

    use super::*;

    fn broker(code: u16, text: &str) -> Error {
        ErrorKind::ProtocolError(AMQPError::from_id(code, text.into()).unwrap()).into()
    }

    #[test]
    fn only_what_waiting_can_mend_is_retryable() {
        let cases = [
            (broker(403, "Login was refused"), Kind::Denied),
            (broker(530, "vhost x not found"), Kind::Denied),
            (
                broker(530, "connection limit (1) is reached"),
                Kind::Unreachable,
            ),
            (broker(406, "invalid arg"), Kind::Invalid),
            (broker(404, "no queue"), Kind::Unreachable),
            (
                broker(320, "broker forced connection closure"),
                Kind::Unreachable,
            ),
            (broker(541, "vhost is down"), Kind::Unreachable),
            (
                io::Error::from(io::ErrorKind::ConnectionReset).into(),
                Kind::Unreachable,
            ),
        ];
        for (error, kind) in cases {
            assert_eq!(of_operation("act", &error).kind(), kind, "{error}");
        }
    }

    #[test]
    fn a_message_is_refused_only_for_its_own_fault() {
        let large = broker(
            406,
            "message size 101 is larger than configured max size 100",
        );
        let topic = broker(403, "write access to topic 'a' in exchange 'x' refused");
        let exchange = broker(403, "write access to exchange 'x' refused");
        let cases = [
            ("a", 101, &large, Kind::TooLarge),
            ("a", 100, &large, Kind::Interrupted),
            ("a", 1, &topic, Kind::Denied),
            ("b", 1, &topic, Kind::Interrupted),
            ("b", 1, &exchange, Kind::Denied),
            ("a", 1, &broker(404, "no exchange"), Kind::Interrupted),
        ];
        for (key, bytes, error, kind) in cases {
            assert_eq!(of_publish(key, bytes, error).kind(), kind, "{key}: {error}");
        }
    }
}
