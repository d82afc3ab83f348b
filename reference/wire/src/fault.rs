//! Failures that cross the wire. They are part of a contract, unlike a transport's own errors.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// The codes that the bus itself raises. Applications add their own.
pub mod code {
    /// An unexpected error or a panic. It never carries details.
    pub const HANDLER_FAILED: &str = "handler_failed";
    /// The request is malformed, or a handler found it invalid.
    pub const VALIDATION_FAILED: &str = "validation_failed";
    /// The caller lacks a permission.
    pub const PERMISSION_DENIED: &str = "permission_denied";
    /// No handler matches the message.
    pub const ROUTE_NOT_FOUND: &str = "route_not_found";
    /// The request is over the server's size limit.
    pub const REQUEST_BODY_TOO_LARGE: &str = "request_body_too_large";
    /// The reply is over the transport's size limit.
    pub const PAYLOAD_TOO_LARGE: &str = "payload_too_large";
    /// The service is not taking work. Nothing ran, so the request may be sent again.
    pub const RETRYABLE_UNAVAILABLE: &str = "retryable_unavailable";
    /// The handler began and was cancelled by a shutdown.
    pub const OPERATION_CANCELLED: &str = "operation_cancelled";
    /// The caller's deadline passed.
    pub const DEADLINE_EXCEEDED: &str = "deadline_exceeded";
    /// The server could not deliver a stream to its end.
    pub const STREAM_INTERRUPTED: &str = "stream_interrupted";
    /// Made by the client: the fault's body could not be read.
    pub const REMOTE_FAULT: &str = "remote_fault";
    /// Made by the client: a non-success HTTP answer that holds no fault.
    pub const HTTP_ERROR: &str = "http_error";
}

/// A failure that is meant for the caller's eyes.
///
/// A handler that returns one has its code, message and details sent as they are. Any other
/// error reaches the caller as [`Fault::handler_failed`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Fault {
    /// One of [`code`], or the application's own.
    pub code: String,
    /// A sentence for the caller.
    pub message: String,
    /// Whether the same call may succeed later.
    pub retryable: bool,
    /// What was wrong, field by field.
    pub details: Vec<FaultDetail>,
}

/// One complaint about one field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct FaultDetail {
    /// The field.
    #[serde(deserialize_with = "null_as_default")]
    pub key: String,
    /// What is wrong with it.
    #[serde(deserialize_with = "null_as_default")]
    pub message: String,
}

impl Fault {
    /// An application fault that is not retryable.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            retryable: false,
            details: Vec::new(),
        }
    }

    /// Marks the fault as one that may go away.
    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.retryable = true;
        self
    }

    /// Adds a complaint about a field.
    #[must_use]
    pub fn with_detail(mut self, key: impl Into<String>, message: impl Into<String>) -> Self {
        let (key, message) = (key.into(), message.into());
        self.details.push(FaultDetail { key, message });
        self
    }

    /// A validation fault with its first complaint.
    pub fn validation(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(code::VALIDATION_FAILED, "Request validation failed.").with_detail(key, message)
    }

    /// The only thing a caller learns about an unexpected error.
    pub fn handler_failed() -> Self {
        let message = "An unexpected error occurred while processing the request.";
        Self::new(code::HANDLER_FAILED, message)
    }

    /// See [`code::PERMISSION_DENIED`].
    pub fn permission_denied() -> Self {
        Self::new(code::PERMISSION_DENIED, "The caller lacks a permission.")
    }

    /// See [`code::ROUTE_NOT_FOUND`].
    pub fn route_not_found() -> Self {
        Self::new(code::ROUTE_NOT_FOUND, "No handler matches the message.")
    }

    /// See [`code::REQUEST_BODY_TOO_LARGE`].
    pub fn request_too_large(limit: usize) -> Self {
        let message = format!("The request body is over the limit of {limit} bytes.");
        Self::new(code::REQUEST_BODY_TOO_LARGE, message)
    }

    /// See [`code::PAYLOAD_TOO_LARGE`].
    pub fn reply_too_large() -> Self {
        let message = "The reply is larger than the transport can carry.";
        Self::new(code::PAYLOAD_TOO_LARGE, message)
    }

    /// See [`code::RETRYABLE_UNAVAILABLE`].
    pub fn unavailable() -> Self {
        let message = "The service is not taking work.";
        Self::new(code::RETRYABLE_UNAVAILABLE, message).retryable()
    }

    /// See [`code::OPERATION_CANCELLED`].
    pub fn cancelled() -> Self {
        let message = "The service shut down before the handler finished.";
        Self::new(code::OPERATION_CANCELLED, message).retryable()
    }

    /// See [`code::DEADLINE_EXCEEDED`].
    pub fn deadline_exceeded() -> Self {
        Self::new(code::DEADLINE_EXCEEDED, "The deadline has passed.").retryable()
    }

    /// See [`code::STREAM_INTERRUPTED`].
    pub fn stream_interrupted() -> Self {
        let message = "The stream could not be delivered to its end.";
        Self::new(code::STREAM_INTERRUPTED, message).retryable()
    }

    /// The HTTP status that carries this fault.
    pub fn http_status(&self) -> u16 {
        match self.code.as_str() {
            code::VALIDATION_FAILED => 400,
            code::PERMISSION_DENIED => 403,
            code::ROUTE_NOT_FOUND => 404,
            code::REQUEST_BODY_TOO_LARGE => 413,
            code::RETRYABLE_UNAVAILABLE | code::OPERATION_CANCELLED => 503,
            code::DEADLINE_EXCEEDED => 504,
            _ => 500,
        }
    }

    /// The body of a `Fault` envelope.
    pub fn to_json(&self) -> Bytes {
        let details = Some(&self.details).filter(|details| !details.is_empty());
        let body = serde_json::json!({
            "Code": self.code,
            "Message": self.message,
            "ExceptionType": null,
            "Retryable": self.retryable,
            "Details": details,
        });
        body.to_string().into()
    }

    /// Reads the body of a `Fault` envelope. What cannot be read is a [`code::REMOTE_FAULT`].
    pub fn from_json(body: &[u8]) -> Self {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Body {
            code: String,
            message: Option<String>,
            retryable: Option<bool>,
            details: Option<Vec<FaultDetail>>,
        }
        match serde_json::from_slice::<Body>(body) {
            Ok(body) => Self {
                code: body.code,
                message: body.message.unwrap_or_default(),
                retryable: body.retryable.unwrap_or_default(),
                details: body.details.unwrap_or_default(),
            },
            Err(_) => Self::new(code::REMOTE_FAULT, "The peer sent an unreadable fault."),
        }
    }
}

fn null_as_default<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}
