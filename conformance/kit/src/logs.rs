//! Turns one node's `tracing` events into reports.

use std::io;

use busproof_conformance::harness::{Report, Reporter};
use tracing::{Dispatch, Level};

pub(crate) fn dispatch(reporter: Reporter) -> Dispatch {
    let log = tracing_subscriber::fmt()
        .without_time()
        .with_target(false)
        .with_max_level(Level::INFO);
    log.with_writer(move || Entry(reporter.clone()))
        .finish()
        .into()
}

/// The formatter writes each event in one call.
struct Entry(Reporter);

impl io::Write for Entry {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(entry).trim().to_owned();
        self.0.report(Report::Log { text });
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
