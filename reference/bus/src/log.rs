//! The `event_id` of each kind of `tracing` event. The numbers are AnyProtocol's, and are stable.

pub const STARTED: u32 = 1000;
pub const COMPLETED: u32 = 1001;
pub const RETRY: u32 = 1100;
pub const TIMED_OUT: u32 = 1200;
pub const CANCELLED: u32 = 1201;
pub const FAULTED: u32 = 1300;
pub const DEAD_LETTERED: u32 = 1400;
pub const READINESS_FAILED: u32 = 1500;
pub const UNHANDLED_ERROR: u32 = 1600;
pub const REPLY_UNDELIVERABLE: u32 = 1601;
pub const ERROR_PATH_FAILED: u32 = 1602;
pub const REJECTED: u32 = 1603;
pub const STREAM_UNDELIVERABLE: u32 = 1604;
pub const FORCED_CANCELLATION: u32 = 1605;

/// An error with its causes, cut to a length that suits a log.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let causes: Vec<_> = causes.take(16).map(ToString::to_string).collect();
    cut(causes.join(": "))
}

/// What a panic said.
pub fn describe_panic(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    cut(format!("panicked: {}", text.unwrap_or("no message")))
}

fn cut(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(8 << 10));
    text
}
