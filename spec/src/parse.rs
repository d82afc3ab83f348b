//! From the text of one scenario file to one scenario for each row of its table.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::{Problem, Scenario, Step, capability, ranges, references, shorthand};

const MAX_ROWS: usize = 100;
const MAX_STEPS: usize = 2_000;

/// The file with its parts still untyped, since a row's values have yet to be filled in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Template {
    name: String,
    requirements: Spanned<Vec<String>>,
    #[serde(default)]
    core: bool,
    refusable: Option<bool>,
    needs: Option<Spanned<Value>>,
    #[serde(default)]
    examples: IndexMap<String, Spanned<Map<String, Value>>>,
    #[serde(default)]
    channels: IndexMap<String, Spanned<Value>>,
    partitions: Option<Spanned<Value>>,
    #[serde(default)]
    nodes: IndexMap<String, Spanned<Value>>,
    steps: Spanned<Vec<Spanned<Map<String, Value>>>>,
}

/// The scenarios of one file, and the line on which they cite their requirements.
pub(crate) struct Parsed {
    pub scenarios: Vec<Scenario>,
    pub requirements_line: u64,
}

/// A mistake and its line.
pub(crate) type Mistake = (u64, String);

pub(crate) fn parse(file: &str, chapter: &str, id: &str, text: &str) -> Result<Parsed, Problem> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let template: Template =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            let cause = error.render_with_formatter(&UserMessageFormatter);
            Problem::new(file, line, cause)
        })?;
    if let Some((_, row)) = template.examples.get_index(MAX_ROWS) {
        let cause = format!("`examples` is over the limit of {MAX_ROWS} rows");
        return Err(Problem::new(file, row.referenced.line(), cause));
    }
    let rows = template.examples.iter().map(Some);
    let rows = rows.chain(template.examples.is_empty().then_some(None));
    let scenarios = rows.map(|row| {
        let blank = Scenario {
            id: id.to_owned(),
            example: row.map(|(name, _)| name.clone()),
            name: template.name.clone(),
            chapter: chapter.to_owned(),
            file: file.to_owned(),
            requirements: template.requirements.value.clone(),
            profile: String::new(),
            core: template.core,
            refusable: !template.core && template.refusable.unwrap_or(true),
            needs: BTreeSet::new(),
            channels: IndexMap::new(),
            partitions: 1,
            nodes: IndexMap::new(),
            steps: Vec::new(),
        };
        let mut filler = Filler {
            row: row.map(|(_, values)| values),
            used: BTreeSet::new(),
        };
        filler.scenario(&template, blank).map_err(|(line, cause)| {
            let row = row.map(|(name, _)| format!(" (in the example `{name}`)"));
            Problem::new(file, line, cause + &row.unwrap_or_default())
        })
    });
    Ok(Parsed {
        scenarios: scenarios.collect::<Result<_, _>>()?,
        requirements_line: template.requirements.referenced.line(),
    })
}

/// Replaces each `$name` with that value of one row.
struct Filler<'a> {
    row: Option<&'a Spanned<Map<String, Value>>>,
    used: BTreeSet<String>,
}

impl Filler<'_> {
    fn scenario(&mut self, template: &Template, mut blank: Scenario) -> Result<Scenario, Mistake> {
        if let Some(needs) = &template.needs {
            blank.needs = self.typed(needs)?;
        }
        for (name, kind) in &template.channels {
            blank.channels.insert(name.clone(), self.typed(kind)?);
        }
        if let Some(partitions) = &template.partitions {
            blank.partitions = self.typed(partitions)?;
            references::check_partitions(&blank)
                .map_err(|cause| (partitions.referenced.line(), cause))?;
        }
        for (name, spanned) in &template.nodes {
            blank.nodes.insert(name.clone(), self.typed(spanned)?);
        }
        for (name, spanned) in &template.nodes {
            references::check_node(&blank, name, &blank.nodes[name])
                .map_err(|cause| (spanned.referenced.line(), cause))?;
        }
        let mut steps = shorthand::opening(&blank, template.steps.referenced.line());
        for spanned in &template.steps.value {
            let line = spanned.referenced.line();
            let written = self.steps(line, spanned.value.clone());
            for step in written.map_err(|cause| (line, cause))? {
                steps.extend(shorthand::expand(&blank, step).map_err(|cause| (line, cause))?);
            }
            if steps.len() > MAX_STEPS {
                let cause = format!("written out, this is over the limit of {MAX_STEPS} steps");
                return Err((line, cause));
            }
        }
        blank.steps = steps;
        if template.steps.value.is_empty() {
            let line = template.steps.referenced.line();
            return Err((line, "a scenario needs steps".to_owned()));
        }
        let implied = capability::implied(&blank);
        blank.needs.extend(implied.into_iter().map(str::to_owned));
        references::check_steps(&blank)?;
        self.check_all_used()?;
        Ok(blank)
    }

    /// One step, or one for each message of a range.
    fn steps(&mut self, line: u64, mut keys: Map<String, Value>) -> Result<Vec<Step>, String> {
        keys.values_mut().try_for_each(|value| self.fill(value))?;
        let mut modifier = |key| keys.shift_remove(key).unwrap_or_default();
        let within = typed("within", modifier("within"))?;
        let throughout = typed("throughout", modifier("throughout"))?;
        let not_before = typed("not_before", modifier("not_before"))?;
        let checks: Option<String> = typed("checks", modifier("checks"))?;
        if keys.len() != 1 {
            let found: Vec<_> = keys.keys().collect();
            return Err(format!(
                "a step has one action, and may have `within`, `throughout`, `not_before` and \
                 `checks`; found {found:?}"
            ));
        }
        let actions = ranges::expand(keys)?;
        if actions.len() > 1 && [within, throughout, not_before] != [None; 3] {
            return Err("a step on a range of messages takes no timing".to_owned());
        }
        let step = |action| {
            Ok(Step {
                action: typed("", Value::Object(action))?,
                within,
                throughout,
                not_before,
                checks: checks.clone(),
                line,
            })
        };
        actions.into_iter().map(step).collect()
    }

    fn typed<T: DeserializeOwned>(&mut self, part: &Spanned<Value>) -> Result<T, Mistake> {
        let mut value = part.value.clone();
        self.fill(&mut value)
            .and_then(|()| typed("", value))
            .map_err(|cause| (part.referenced.line(), cause))
    }

    fn fill(&mut self, value: &mut Value) -> Result<(), String> {
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill(item)),
            Value::Object(members) => members.values_mut().try_for_each(|item| self.fill(item)),
            Value::String(text) => {
                let word = |c: char| c.is_ascii_lowercase() || c == '_';
                let name = text.strip_prefix('$');
                if let Some(name) = name.filter(|name| !name.is_empty() && name.chars().all(word)) {
                    let filled = self.row.and_then(|row| row.value.get(name));
                    let filled = filled.ok_or(format!("`examples` gives no value for `{text}`"))?;
                    self.used.insert(name.to_owned());
                    *value = filled.clone();
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A value that nothing uses makes a row look as if it checked something of its own.
    fn check_all_used(&self) -> Result<(), Mistake> {
        let Some(row) = self.row else { return Ok(()) };
        match row.value.keys().find(|name| !self.used.contains(*name)) {
            Some(name) => Err((row.referenced.line(), format!("nothing uses `${name}`"))),
            None => Ok(()),
        }
    }
}

fn typed<T: DeserializeOwned>(key: &str, value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        match format!("{key}{}", path.trim_matches('.')) {
            place if place.is_empty() => error.inner().to_string(),
            place => format!("{place}: {}", error.inner()),
        }
    })
}
