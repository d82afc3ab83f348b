//! The report as text for a terminal.

use std::collections::BTreeSet;

use busproof_spec::Spec;
use comfy_table::{Table, presets};
use indexmap::{IndexMap, IndexSet};

use super::timeline::{self, plain};
use super::{CaseResult, Report, Tally, Verdict};

const TIMELINE_LINES: usize = 40;

/// One failure in full: the requirement, the place, expected against observed, the timeline, and
/// the command that reruns it.
pub fn explain(spec: &Spec, result: &CaseResult, rerun: &str) -> String {
    let label = if result.verdict == Verdict::Failed {
        "FAILED"
    } else {
        "ERROR"
    };
    let mut lines = vec![
        format!("{label} {}::{}", result.subject, result.path()),
        format!("  {}", result.name),
    ];
    let broken = result
        .finding
        .as_ref()
        .map_or(&result.requirements, |f| &f.requirements);
    for requirement in spec.requirements().filter(|r| broken.contains(&r.id)) {
        let (id, level, text) = (&requirement.id, requirement.level, &requirement.text);
        lines.push(format!("  {id} ({level}) {text}"));
    }
    match &result.finding {
        Some(finding) => lines.extend([
            match finding.line {
                Some(line) => format!("  at:       {}:{line} ({})", result.file, finding.check),
                None => format!("  at:       {} ({})", result.file, finding.check),
            },
            format!("  expected: {}", plain(&finding.expected, 1000)),
            format!("  observed: {}", plain(&finding.observed, 1000)),
        ]),
        None => lines.extend([
            format!("  at:       {}", result.file),
            format!(
                "  reason:   {}",
                plain(result.reason.as_deref().unwrap_or_default(), 1000)
            ),
        ]),
    }
    let events = timeline::lines(&result.history);
    let left_out = events.len().saturating_sub(TIMELINE_LINES);
    match left_out {
        _ if events.is_empty() => {}
        0 => lines.push("  timeline:".to_owned()),
        _ => lines.push(format!("  timeline, after {left_out} earlier lines:")),
    }
    lines.extend(events[left_out..].iter().map(|event| format!("  {event}")));
    lines.push(format!("  rerun:    {rerun}"));
    lines.join("\n") + "\n"
}

/// The end of a run: each failure, the table of subjects and chapters, why anything did not run,
/// and the totals. `rerun` gives the command that runs one result again.
pub fn summary(spec: &Spec, report: &Report, rerun: impl Fn(&CaseResult) -> String) -> String {
    let mut sections = Vec::new();
    let mut explained = BTreeSet::new();
    // A missing broker is one fact, however many scenarios it keeps from running.
    let mut not_run = IndexMap::<_, usize>::new();
    for result in &report.results {
        match result.verdict {
            Verdict::Unsupported if result.was_refused() => {
                *not_run.entry((result.verdict, &result.reason)).or_default() += 1;
            }
            Verdict::Passed | Verdict::Unsupported => {}
            Verdict::Skipped | Verdict::Error if result.history.is_empty() => {
                *not_run.entry((result.verdict, &result.reason)).or_default() += 1;
            }
            _ if explained.insert((&result.subject, result.path())) => {
                sections.push(explain(spec, result, &rerun(result)));
            }
            _ => {}
        }
    }
    sections.push(table(report) + "\n");
    for ((verdict, reason), count) in not_run {
        let label = match verdict {
            Verdict::Skipped => "SKIPPED",
            Verdict::Unsupported => "REFUSED",
            _ => "ERROR",
        };
        let reason = plain(reason.as_deref().unwrap_or_default(), 2000);
        sections.push(format!("{label} ({count}): {reason}\n"));
    }
    sections.push(totals(report));
    sections.join("\n")
}

fn table(report: &Report) -> String {
    let chapters: BTreeSet<_> = report.results.iter().map(|r| r.chapter.as_str()).collect();
    let subjects: IndexSet<_> = report.results.iter().map(|r| r.subject.as_str()).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header([""].iter().chain(&subjects).map(|name| plain(name, 40)));
    for chapter in chapters {
        let cells = subjects.iter().map(|subject| {
            let results = report.results.iter();
            let tally =
                Tally::of(results.filter(|r| r.subject == *subject && r.chapter == chapter));
            if tally.is_blank() {
                "-".to_owned()
            } else {
                tally.to_string()
            }
        });
        table.add_row([plain(chapter, 40)].into_iter().chain(cells));
    }
    table.trim_fmt()
}

fn totals(report: &Report) -> String {
    let tally = Tally::of(&report.results);
    let [passed, failed, skipped, errors, unsupported] = [
        Verdict::Passed,
        Verdict::Failed,
        Verdict::Skipped,
        Verdict::Error,
        Verdict::Unsupported,
    ]
    .map(|verdict| tally.count(verdict));
    let mut lines: Vec<_> = report
        .brokers
        .iter()
        .map(|b| format!("{} {} ({})", b.kind, plain(&b.version, 40), b.source))
        .collect();
    let mode = if report.strict {
        "strict"
    } else {
        "not strict"
    };
    let seconds = report.wall_ms as f64 / 1000.0;
    lines.push(format!(
        "{seconds:.1} s, {mode}; {unsupported} unsupported by their subject"
    ));
    let errors = if errors > 0 {
        format!(", {errors} in error")
    } else {
        String::new()
    };
    lines.push(format!(
        "{passed} passed, {failed} failed, {skipped} skipped{errors}"
    ));
    lines.join("\n") + "\n"
}
