use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Problem;

/// One numbered statement in a chapter's README, written as a list item:
///
/// ```text
/// - **DRAIN-3** (MUST, `draining`) Admitted work finishes. *Why:* A deploy is not a failure.
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    /// Such as `DRAIN-3`.
    pub id: String,
    /// How binding it is.
    pub level: Level,
    /// The profile that a subject claims in order to be held to it.
    pub profile: String,
    /// What is required.
    pub text: String,
    /// Why.
    pub reason: String,
    /// Its line in the README.
    pub line: u64,
}

/// How binding a requirement is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    /// Users rely on it.
    Must,
    /// Users are better off with it.
    Should,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
        })
    }
}

const SHAPE: &str = "- **ID-1** (MUST, `profile`) Text. *Why:* Reason.";

/// Anything that looks like the start of a requirement, so that a typo is not taken for prose.
static START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*[-*+]\s+\*\*[A-Z]+-[0-9]+").expect("a valid pattern"));
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-*+] \*\*([A-Z]+-[0-9]+)\*\* \((MUST|SHOULD), `([a-z-]+)`\) (.+) \*Why:\* (.+)$")
        .expect("a valid pattern")
});

pub(crate) fn parse(file: &str, readme: &str, problems: &mut Vec<Problem>) -> Vec<Requirement> {
    let mut requirements = Vec::new();
    let mut lines = (1..).zip(readme.lines()).peekable();
    let continues = |(_, text): &(u64, &str)| !text.trim().is_empty() && !START.is_match(text);
    while let Some((line, first)) = lines.next() {
        if !START.is_match(first) {
            continue;
        }
        let mut words: Vec<_> = first.split_whitespace().collect();
        while let Some((_, more)) = lines.next_if(continues) {
            words.extend(more.split_whitespace());
        }
        let item = words.join(" ");
        let Some(parts) = WHOLE.captures(&item) else {
            let cause = format!("a requirement is written as: {SHAPE}");
            problems.push(Problem::new(file, line, cause));
            continue;
        };
        let (_, [id, level, profile, text, reason]) = parts.extract();
        requirements.push(Requirement {
            id: id.to_owned(),
            level: match level {
                "MUST" => Level::Must,
                _ => Level::Should,
            },
            profile: profile.to_owned(),
            text: text.to_owned(),
            reason: reason.to_owned(),
            line,
        });
    }
    requirements
}
