//! librdkafka's log, passed on to `tracing`.

use rdkafka::config::RDKafkaLogLevel as Level;
use rdkafka::error::RDKafkaErrorCode as Code;

const TARGET: &str = "librdkafka";

pub fn line(level: Level, facility: &str, text: &str) {
    match level {
        Level::Emerg | Level::Alert | Level::Critical => {
            tracing::error!(target: TARGET, facility, "{text}");
        }
        // Its errors are failed connections, which it mends by itself.
        Level::Error | Level::Warning => tracing::warn!(target: TARGET, facility, "{text}"),
        Level::Notice | Level::Info => tracing::info!(target: TARGET, facility, "{text}"),
        Level::Debug => tracing::debug!(target: TARGET, facility, "{text}"),
    }
}

pub fn error(code: Code, reason: &str) {
    if !is_connection_failure(code) {
        tracing::warn!(target: TARGET, %code, "{reason}");
    }
}

/// Each of these is in the log as well.
pub fn is_connection_failure(code: Code) -> bool {
    matches!(
        code,
        Code::BrokerTransportFailure | Code::Resolve | Code::SSL | Code::Authentication
    )
}

pub fn statistics(json: &[u8]) {
    tracing::trace!(target: TARGET, facility = "STATS", "{}", String::from_utf8_lossy(json));
}
