//! Live progress on standard error: a line for each failure and each finished chapter and, on a
//! terminal, a counter below them.

use std::io::{self, IsTerminal, Write};

use busproof_conformance::Progress;
use busproof_conformance::report::{Tally, Verdict};

pub(crate) struct Console {
    terminal: bool,
}

impl Console {
    pub fn new() -> Self {
        let terminal = io::stderr().is_terminal();
        Self { terminal }
    }

    pub fn say(&self, line: &str) {
        self.write(&format!("{line}\n"));
    }

    pub fn show(&self, progress: &Progress) {
        let Progress {
            latest,
            done,
            total,
            finished_chapter,
        } = progress;
        let count = format!("[{done:>width$}/{total}]", width = total.to_string().len());
        if latest.verdict == Verdict::Failed {
            self.say(&format!(
                "{count} FAILED {}::{}",
                latest.subject,
                latest.path()
            ));
        }
        let tally = Tally::of(finished_chapter.iter().flatten().copied());
        if !tally.is_blank() {
            self.say(&format!(
                "{count} {} {}: {tally}",
                latest.subject, latest.chapter
            ));
        }
        if self.terminal {
            self.write(&count);
        }
    }

    /// Progress that cannot be shown is no reason to stop.
    fn write(&self, text: &str) {
        let erase_counter = if self.terminal { "\r\x1b[K" } else { "" };
        let _ = io::stderr().write_all(format!("{erase_counter}{text}").as_bytes());
    }
}
