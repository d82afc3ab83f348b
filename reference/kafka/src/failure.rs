//! librdkafka's errors as the bus's.

use std::fmt::Display;
use std::time::Duration;

use busproof::transport::{TransportError, TransportErrorKind as Kind};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

pub fn unreachable(cause: impl Display) -> TransportError {
    TransportError::new(Kind::Unreachable, cause)
}

pub fn closed() -> TransportError {
    unreachable("the transport is not open")
}

/// The failure of an attempt to do `what`.
pub fn to(what: impl Display, code: Code) -> TransportError {
    TransportError::new(kind(code), format_args!("could not {what}: {code}"))
}

/// The same, from rdkafka, some of whose errors have no code.
pub fn from_client(what: &str, error: KafkaError) -> TransportError {
    let cause = match error {
        // Its own text ends with the value, which may be a secret.
        KafkaError::ClientConfig(_, reason, _, _) | KafkaError::ClientCreation(reason) => {
            return TransportError::new(Kind::Invalid, format_args!("could not {what}: {reason}"));
        }
        other => other,
    };
    match cause.rdkafka_error_code() {
        Some(code) => to(what, code),
        None => TransportError::new(Kind::Interrupted, format_args!("could not {what}: {cause}")),
    }
}

/// A code that is not known to mean a refusal leaves the message's fate unknown.
pub fn kind(code: Code) -> Kind {
    match code {
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge | Code::InvalidMessageSize => {
            Kind::TooLarge
        }
        Code::TopicAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::ClusterAuthorizationFailed => Kind::Denied,
        Code::InvalidTopic
        | Code::InvalidRecord
        | Code::InvalidMessage
        | Code::InvalidTimestamp
        | Code::InvalidArgument
        | Code::InvalidConfig
        | Code::InvalidPartitions
        | Code::InvalidReplicationFactor
        | Code::InvalidRequest
        | Code::PolicyViolation
        | Code::UnsupportedCompressionType
        | Code::InvalidGroupId
        | Code::InvalidSessionTimeout => Kind::Invalid,
        Code::NotEnoughReplicas
        | Code::LeaderNotAvailable
        | Code::ThrottlingQuotaExceeded
        | Code::InconsistentGroupProtocol
        | Code::GroupMaxSizeReached => Kind::Rejected,
        Code::MessageTimedOut
        | Code::OperationTimedOut
        | Code::TimedOutQueue
        | Code::RequestTimedOut => Kind::TimedOut,
        Code::BadMessage | Code::BadCompression => Kind::Protocol,
        _ => Kind::Interrupted,
    }
}

/// Whether the topic, or the partition, is not there.
pub fn is_missing(code: Code) -> bool {
    matches!(
        code,
        Code::UnknownTopic
            | Code::UnknownPartition
            | Code::UnknownTopicOrPartition
            | Code::UnknownTopicId
    )
}

/// Gives `work` a time limit.
pub async fn within<T>(
    limit: Duration,
    what: &str,
    work: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, TransportError> {
    let late = |_| {
        let cause = format_args!("could not {what} within {limit:?}");
        Err(TransportError::new(Kind::TimedOut, cause))
    };
    tokio::time::timeout(limit, work).await.unwrap_or_else(late)
}

/// Several failures as one, whose kind is that of the first that is not worth a retry.
pub fn combined(failures: impl IntoIterator<Item = TransportError>) -> Result<(), TransportError> {
    let failures: Vec<_> = failures.into_iter().collect();
    let kinds = failures.iter().map(TransportError::kind);
    let Some(kind) = kinds.min_by_key(|kind| kind.is_retryable()) else {
        return Ok(());
    };
    let causes: Vec<_> = failures.iter().map(TransportError::message).collect();
    Err(TransportError::new(kind, causes.join("; ")))
}

pub fn code_of(error: &KafkaError) -> Code {
    error.rdkafka_error_code().unwrap_or(Code::Fail)
}
