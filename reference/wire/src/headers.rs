use std::fmt;

use crate::{Text, header};

/// A map of text headers whose names ignore case. Names are kept in lower case, and sorted.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Headers(Vec<(Text, Text)>);

impl Headers {
    /// An empty map.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// An empty map with room for `headers` entries.
    pub fn with_capacity(headers: usize) -> Self {
        Self(Vec::with_capacity(headers))
    }

    /// The value of a header.
    pub fn get(&self, name: &str) -> Option<&Text> {
        self.position(name).ok().map(|index| &self.0[index].1)
    }

    /// The value of a header, unless it is blank: producers write blanks for "none".
    pub fn non_blank(&self, name: &str) -> Option<&Text> {
        self.get(name).filter(|value| !value.trim().is_empty())
    }

    /// Sets a header, replacing any earlier value.
    pub fn insert(&mut self, name: impl Into<Text>, value: impl Into<Text>) {
        let name = in_lower_case(name.into());
        match self.search(&name) {
            Ok(index) => self.0[index].1 = value.into(),
            Err(index) => self.0.insert(index, (name, value.into())),
        }
    }

    /// [`insert`](Self::insert) for a constant name, which is then not copied.
    pub fn set(&mut self, name: &'static str, value: impl Into<Text>) {
        self.insert(Text::from_static(name), value);
    }

    /// Removes a header and returns its value.
    pub fn remove(&mut self, name: &str) -> Option<Text> {
        self.position(name).ok().map(|index| self.0.remove(index).1)
    }

    /// Keeps the headers whose names `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.0.retain(|(name, _)| keep(name));
    }

    /// Names and values, by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Text)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    /// The number of headers.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no headers.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.search(lowered(name).as_deref().unwrap_or(name))
    }

    fn search(&self, lower_case: &str) -> Result<usize, usize> {
        self.0
            .binary_search_by(|(name, _)| (**name).cmp(lower_case))
    }
}

/// The lower-case form of a name that may not be in it already.
fn lowered(name: &str) -> Option<String> {
    let plain = name
        .bytes()
        .all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    // Letter by letter: `str::to_lowercase` treats a final sigma differently from the others.
    (!plain).then(|| name.chars().flat_map(char::to_lowercase).collect())
}

fn in_lower_case(name: Text) -> Text {
    lowered(&name).map_or(name, Text::from)
}

impl<N: Into<Text>, V: Into<Text>> Extend<(N, V)> for Headers {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, headers: I) {
        // One sort, since inserting each would take quadratic time for a message with very many.
        let headers = headers.into_iter();
        self.0
            .extend(headers.map(|(name, value)| (in_lower_case(name.into()), value.into())));
        self.0.sort_by(|(one, _), (other, _)| one.cmp(other));
        self.0.dedup_by(|later, earlier| {
            let is_repeat = later.0 == earlier.0;
            if is_repeat {
                std::mem::swap(later, earlier);
            }
            is_repeat
        });
    }
}

impl<N: Into<Text>, V: Into<Text>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(headers: I) -> Self {
        let mut map = Self::new();
        map.extend(headers);
        map
    }
}

impl IntoIterator for Headers {
    type Item = (Text, Text);
    type IntoIter = std::vec::IntoIter<(Text, Text)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.iter().map(|(name, value)| {
            let secret = header::is_credential(name);
            (name, if secret { "<hidden>" } else { &**value })
        });
        f.debug_map().entries(shown).finish()
    }
}
