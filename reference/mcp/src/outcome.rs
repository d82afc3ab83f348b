//! Faults as tool results, and back.

use std::fmt::Write;

use busproof::wire::fault::code;
use busproof::{Fault, FaultDetail};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

const TOOL_NOT_FOUND: &str = "tool_not_found";
/// How much of a foreign server's error text is passed on.
const MAX_FOREIGN_CHARS: usize = 1024;

pub(crate) fn tool_not_found() -> Fault {
    Fault::new(TOOL_NOT_FOUND, "There is no tool of that name.")
}

pub(crate) fn failure(fault: &Fault) -> CallToolResult {
    // Many hosts show a model nothing but the text.
    let mut text = fault.to_string();
    let mut details = Vec::new();
    for FaultDetail { key, message } in &fault.details {
        let _ = write!(text, "\n{key}: {message}");
        details.push(json!({ "key": key, "message": message }));
    }
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    result.structured_content = Some(json!({ "error": {
        "code": fault.code,
        "message": fault.message,
        "retryable": fault.retryable,
        "details": details,
    }}));
    result
}

/// The fault in a result that is an error.
pub(crate) fn fault(result: &CallToolResult) -> Fault {
    let error = &result.structured_content.as_ref().unwrap_or(&Value::Null)["error"];
    let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let details = error["details"].as_array().into_iter().flatten();
    let details = details.map(|detail| FaultDetail {
        key: string(&detail["key"]),
        message: string(&detail["message"]),
    });
    match error["code"].as_str() {
        None => foreign_fault(text(result).unwrap_or("The tool failed.")),
        Some(TOOL_NOT_FOUND) => Fault::route_not_found(),
        Some(code) => Fault {
            code: code.to_owned(),
            message: string(&error["message"]),
            retryable: error["retryable"] == true,
            details: details.collect(),
        },
    }
}

/// A failure that a server reported in words alone.
pub(crate) fn foreign_fault(text: &str) -> Fault {
    let message: String = text.chars().take(MAX_FOREIGN_CHARS).collect();
    Fault::new(code::REMOTE_FAULT, message)
}

pub(crate) fn text(result: &CallToolResult) -> Option<&str> {
    let mut blocks = result.content.iter();
    blocks.find_map(|block| Some(block.as_text()?.text.as_str()))
}
