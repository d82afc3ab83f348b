//! Header names. All are lower case, as [`Headers`](crate::Headers) stores them.

/// Identifies a message. It stays the same when the message is sent again.
pub const MESSAGE_ID: &str = "cl-message-id";
/// Ties a reply to its request.
pub const CORRELATION_ID: &str = "cl-correlation-id";
/// The channel on which the caller awaits the reply.
pub const REPLY_TO: &str = "cl-reply-to";
/// The logical channel, without any broker prefix.
pub const CHANNEL: &str = "cl-channel";
/// The full name of the contract or event.
pub const CONTRACT: &str = "cl-contract";
/// The method of the contract. Events have none.
pub const METHOD: &str = "cl-method";
/// A [`MessageType`](crate::MessageType).
pub const MESSAGE_TYPE: &str = "cl-message-type";
/// Always [`CONTENT_TYPE`](crate::CONTENT_TYPE) when we write it; it never picks a decoder.
pub const CONTENT_TYPE: &str = "content-type";
/// When the message was made, as a [timestamp](crate::timestamp).
pub const SENT_AT: &str = "cl-sent-at";
/// When the caller stops waiting, as a [timestamp](crate::timestamp).
pub const DEADLINE: &str = "cl-deadline";
/// The place of a stream's item, in decimal from 0.
pub const STREAM_SEQ: &str = "cl-stream-seq";
/// How many items were sent before this completion or notice.
pub const STREAM_COUNT: &str = "cl-stream-count";
/// How many items in all the caller of a stream will take so far.
pub const STREAM_CREDIT: &str = "cl-stream-credit";
/// How many bytes of bodies in all it will take, but for the item that crosses that mark.
pub const STREAM_CREDIT_BYTES: &str = "cl-stream-credit-bytes";
/// After how many milliseconds of silence each end of a stream gives the other up.
pub const STREAM_PATIENCE: &str = "cl-stream-patience";
/// Marks a server's notice, and holds the correlation id for credit and cancellation.
pub const STREAM_RUN: &str = "cl-stream-run";
/// The caller wants no more items.
pub const STREAM_CANCEL: &str = "cl-stream-cancel";
/// One subscriber handles the messages of one key in the order in which they reached it.
pub const PARTITION_KEY: &str = "cl-partition-key";
/// The caller's credential, with no scheme in front.
pub const AUTH_TOKEN: &str = "cl-auth-token";
/// The channel on which a dead letter first arrived.
pub const DEAD_LETTER_SOURCE: &str = "cl-dead-letter-source";
/// The subscriber group that failed.
pub const DEAD_LETTER_GROUP: &str = "cl-dead-letter-group";
/// A [`DeadLetterCategory`](crate::DeadLetterCategory).
pub const DEAD_LETTER_CATEGORY: &str = "cl-dead-letter-category";
/// How often a handler ran, in decimal.
pub const DEAD_LETTER_ATTEMPTS: &str = "cl-dead-letter-attempts";
/// The [fault code](crate::fault::code) of the last failure.
pub const DEAD_LETTER_ERROR_TYPE: &str = "cl-dead-letter-error-type";
/// The text of the last failure, cut to [`DeadLetter::MAX_REASON_BYTES`](crate::DeadLetter::MAX_REASON_BYTES).
pub const DEAD_LETTER_ERROR: &str = "cl-dead-letter-error";

const CREDENTIALS: [&str; 6] = [
    AUTH_TOKEN,
    "authorization",
    "proxy-authorization",
    "cookie",
    "set-cookie",
    "x-api-key",
];

/// Whether a header holds a credential, and so must stay out of dead letters and logs.
pub fn is_credential(name: &str) -> bool {
    CREDENTIALS
        .iter()
        .any(|credential| credential.eq_ignore_ascii_case(name))
}
