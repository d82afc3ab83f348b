use std::fmt;

/// Everything that is wrong with a specification, one problem a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct SpecError(pub Vec<Problem>);

/// One mistake, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The file or folder.
    pub file: String,
    /// The line, counted from 1, if the mistake has one.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
}

impl Problem {
    pub(crate) fn new(file: &str, line: impl Into<Option<u64>>, cause: impl ToString) -> Self {
        Self {
            file: file.to_owned(),
            line: line.into(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}
