use bytes::Bytes;
use serde_json::{Value, json};

use crate::fault::{Fault, FaultDetail, code};

/// The media type of a [`Problem`].
pub const PROBLEM_CONTENT_TYPE: &str = "application/problem+json";

/// A fault as the body of an HTTP answer: an RFC 9457 problem document.
#[derive(Debug)]
pub struct Problem;

impl Problem {
    /// Writes `fault`. The `error_id` lets an operator find the failure in the log.
    pub fn write(fault: &Fault, error_id: &str) -> Bytes {
        let mut body = json!({
            "type": "about:blank",
            "title": "AnyProtocol request failed",
            "status": fault.http_status(),
            "detail": fault.message,
            "code": fault.code,
            "retryable": fault.retryable,
            "errorId": error_id,
        });
        if !fault.details.is_empty() {
            let details = fault.details.iter();
            body["details"] = details
                .map(|detail| json!({ "key": detail.key, "message": detail.message }))
                .collect();
        }
        body.to_string().into()
    }

    /// Reads any non-success answer, ours or a gateway's.
    ///
    /// One without a `code` is an [`http_error`](code::HTTP_ERROR) that names the status. It is
    /// retryable if its body says so or, where the body is silent, if the status is 429, 502, 503
    /// or 504. A body that is not JSON is never passed on: it may be someone's error page.
    pub fn read(status: u16, reason_phrase: &str, body: &[u8]) -> Fault {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let text = |value: &Value| {
            let text = value.as_str().filter(|text| !text.trim().is_empty());
            text.map(str::to_owned)
        };
        let message = text(&body["detail"])
            .or_else(|| text(&body["title"]))
            .unwrap_or_else(|| reason_phrase.to_owned());
        let retryable = body["retryable"].as_bool();
        let Some(code) = text(&body["code"]) else {
            return Fault {
                retryable: retryable.unwrap_or(matches!(status, 429 | 502..=504)),
                ..Fault::new(code::HTTP_ERROR, format!("HTTP {status}: {message}"))
            };
        };
        let details = body["details"].as_array().into_iter().flatten();
        let details = details.map(|detail| FaultDetail {
            key: text(&detail["key"]).unwrap_or_default(),
            message: text(&detail["message"]).unwrap_or_default(),
        });
        Fault {
            code,
            message,
            retryable: retryable.unwrap_or_default(),
            details: details.collect(),
        }
    }
}
