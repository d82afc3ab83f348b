use std::fmt;

use crate::{Headers, Text, header};

/// Why a message was parked, as its dead letter records it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadLetter {
    /// The channel on which it arrived.
    pub source: Text,
    /// The subscriber group that failed, if the subscription has one.
    pub group: Option<Text>,
    /// The kind of failure.
    pub category: DeadLetterCategory,
    /// How often a handler ran.
    pub attempts: u32,
    /// The fault code of the last failure.
    pub code: Text,
    /// The text of the last failure, of any length.
    pub reason: String,
}

impl DeadLetter {
    /// The longest reason that is written. Brokers limit headers, and errors have no limit.
    pub const MAX_REASON_BYTES: usize = 1000;
    const MAX_CODE_BYTES: usize = 128;

    /// The headers that a dead letter gains.
    pub fn headers(&self) -> Headers {
        fn cut(text: &str, bytes: usize) -> &str {
            &text[..text.floor_char_boundary(bytes)]
        }
        let mut headers = Headers::with_capacity(6);
        headers.set(header::DEAD_LETTER_SOURCE, self.source.clone());
        headers.set(header::DEAD_LETTER_CATEGORY, self.category.as_str());
        headers.set(header::DEAD_LETTER_ATTEMPTS, self.attempts.to_string());
        let code = cut(&self.code, Self::MAX_CODE_BYTES);
        headers.set(header::DEAD_LETTER_ERROR_TYPE, code);
        let reason = cut(&self.reason, Self::MAX_REASON_BYTES);
        headers.set(header::DEAD_LETTER_ERROR, reason);
        if let Some(group) = &self.group {
            headers.set(header::DEAD_LETTER_GROUP, group.clone());
        }
        headers
    }

    /// Whether a header of the original is copied: all but credentials and an earlier record.
    pub fn keeps(name: &str) -> bool {
        !Self::records(name) && !header::is_credential(name)
    }

    /// Whether a header is part of a dead letter's record.
    pub fn records(name: &str) -> bool {
        const RECORD: &str = "cl-dead-letter-";
        let start = name.get(..RECORD.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(RECORD))
    }
}

/// The few reasons for parking, fit to group by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeadLetterCategory {
    /// The handler failed on every attempt.
    AttemptsExhausted,
    /// The envelope or its payload could not be decoded.
    Unreadable,
    /// No handler takes this contract or method.
    Unknown,
    /// It failed validation or authorization, or is a request with nowhere to reply.
    Invalid,
}

impl DeadLetterCategory {
    /// The value of [`header::DEAD_LETTER_CATEGORY`].
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::AttemptsExhausted => "attempts-exhausted",
            Self::Unreadable => "unreadable",
            Self::Unknown => "unknown",
            Self::Invalid => "invalid",
        }
    }
}

impl fmt::Display for DeadLetterCategory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
