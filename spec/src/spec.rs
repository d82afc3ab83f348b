use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::files::{self, Files};
use crate::{Action, Problem, Requirement, Scenario, SpecError, parse, requirement};

/// A whole specification, checked and ready to run.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The chapters, by name.
    pub chapters: Vec<Chapter>,
    /// `sha256:` and the digest of every file's path and text.
    pub digest: String,
}

/// A folder with a README of requirements, and scenarios.
#[derive(Clone, Debug)]
pub struct Chapter {
    /// The folder's name.
    pub name: String,
    /// The requirements, as the README orders them.
    pub requirements: Vec<Requirement>,
    /// One for each file, or for each row of a file's table.
    pub scenarios: Vec<Scenario>,
}

impl Spec {
    /// The specification that this crate was built with.
    pub fn embedded() -> Result<Self, SpecError> {
        Loader::new("spec").load(files::embedded())
    }

    /// Reads the specification in `folder`: one sub-folder for each chapter.
    pub fn load(folder: &Path) -> Result<Self, SpecError> {
        let files = files::read(folder).map_err(|problem| SpecError(vec![problem]))?;
        Loader::new(&folder.to_string_lossy()).load(files)
    }

    /// Every scenario of every chapter.
    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.chapters.iter().flat_map(|chapter| &chapter.scenarios)
    }

    /// Every requirement of every chapter.
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.chapters.iter().flat_map(|c| &c.requirements)
    }
}

/// Gathers the problems of all files, so that one run shows them all.
struct Loader {
    root: String,
    texts: BTreeMap<String, String>,
    /// The profile of each requirement.
    profiles: BTreeMap<String, String>,
    problems: Vec<Problem>,
}

impl Loader {
    fn new(root: &str) -> Self {
        Self {
            root: root.trim_end_matches('/').to_owned(),
            texts: BTreeMap::new(),
            profiles: BTreeMap::new(),
            problems: Vec::new(),
        }
    }

    fn load(mut self, files: Files) -> Result<Spec, SpecError> {
        self.decode(files);
        let names = self.texts.keys().filter_map(|path| path.split_once('/'));
        let names: BTreeSet<_> = names.map(|(chapter, _)| chapter.to_owned()).collect();
        let mut chapters: Vec<_> = names.into_iter().map(|name| self.chapter(name)).collect();
        // One unreadable requirement or scenario would set off complaints about many sound ones.
        if self.problems.is_empty() {
            for chapter in &mut chapters {
                chapter.scenarios = self.scenarios(&chapter.name);
            }
        }
        if self.problems.is_empty() {
            self.check_coverage(&chapters);
        }
        if !self.problems.is_empty() {
            return Err(SpecError(self.problems));
        }
        let digest = self.digest();
        Ok(Spec { chapters, digest })
    }

    fn file(&self, path: &str) -> String {
        format!("{}/{path}", self.root)
    }

    fn complain(&mut self, path: &str, line: Option<u64>, cause: impl ToString) {
        let problem = Problem::new(&self.file(path), line, cause);
        self.problems.push(problem);
    }

    fn decode(&mut self, files: Files) {
        for (path, contents) in files {
            match files::text(&contents) {
                Ok(_) if !path.contains('/') => {
                    self.complain(&path, None, "a scenario belongs in a chapter's folder");
                }
                Ok(text) => drop(self.texts.insert(path, text)),
                Err(cause) => self.complain(&path, None, cause),
            }
        }
    }

    fn chapter(&mut self, name: String) -> Chapter {
        let path = format!("{name}/README.md");
        let mut requirements = Vec::new();
        match self.texts.get(&path) {
            Some(text) => {
                requirements = requirement::parse(&self.file(&path), text, &mut self.problems);
            }
            None => self.complain(
                &path,
                None,
                "a chapter needs this file, for its requirements",
            ),
        }
        for Requirement {
            id, profile, line, ..
        } in &requirements
        {
            if self.profiles.insert(id.clone(), profile.clone()).is_some() {
                self.complain(&path, Some(*line), format!("`{id}` is defined twice"));
            }
        }
        Chapter {
            name,
            requirements,
            scenarios: Vec::new(),
        }
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = (&str, &String)> {
        let prefix = format!("{folder}/");
        let texts = self.texts.range(prefix.clone()..);
        texts.map_while(move |(path, text)| Some((path.strip_prefix(&prefix)?, text)))
    }

    fn scenarios(&mut self, chapter: &str) -> Vec<Scenario> {
        let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
        let mut nested = Vec::new();
        for (name, text) in self.below(chapter) {
            if name.contains('/') {
                nested.push(name.to_owned());
            } else if files::is_scenario(name) {
                match self.scenario_file(chapter, name, text) {
                    Ok(rows) => scenarios.extend(rows),
                    Err(problem) => problems.push(problem),
                }
            }
        }
        if problems.is_empty() {
            self.check_attached(chapter, &scenarios, &nested);
        }
        self.problems.extend(problems);
        scenarios
    }

    /// A scenario in a sub-folder would never run, unless a `run` step names that folder.
    fn check_attached(&mut self, chapter: &str, scenarios: &[Scenario], nested: &[String]) {
        let steps = scenarios.iter().flat_map(|scenario| &scenario.steps);
        let attached: BTreeSet<_> = steps
            .filter_map(|step| match &step.action {
                Action::Run(run) => Some(run.spec.as_str()),
                _ => None,
            })
            .collect();
        for path in nested {
            if !attached.contains(path.split('/').next().unwrap_or_default()) {
                let cause = "a chapter's files belong directly in its folder";
                self.complain(&format!("{chapter}/{path}"), None, cause);
            }
        }
    }

    fn scenario_file(
        &self,
        chapter: &str,
        name: &str,
        text: &str,
    ) -> Result<Vec<Scenario>, Problem> {
        let file = self.file(&format!("{chapter}/{name}"));
        let id = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let mut parsed = parse::parse(&file, chapter, id, text)?;
        for scenario in &mut parsed.scenarios {
            scenario.profile = self
                .profile_of(&scenario.requirements)
                .map_err(|cause| Problem::new(&file, parsed.requirements_line, cause))?;
            for step in &mut scenario.steps {
                let Action::Run(run) = &mut step.action else {
                    continue;
                };
                let folder = format!("{chapter}/{}", run.spec);
                let files = self.below(&folder);
                run.files = files
                    .map(|(path, text)| (path.into(), text.clone()))
                    .collect();
                if run.files.is_empty() {
                    let cause = format!("there is no specification in `{folder}`");
                    return Err(Problem::new(&file, step.line, cause));
                }
            }
        }
        Ok(parsed.scenarios)
    }

    /// Citing two profiles would hide one's requirement from subjects that claim only that one.
    fn profile_of(&self, requirements: &[String]) -> Result<String, String> {
        let profiles = requirements.iter().map(|id| {
            let profile = self.profiles.get(id);
            profile.ok_or_else(|| format!("no chapter defines `{id}`"))
        });
        let profiles: BTreeSet<_> = profiles.collect::<Result<_, _>>()?;
        match Vec::from_iter(profiles)[..] {
            [profile] => Ok(profile.clone()),
            [] => Err("a scenario cites at least one requirement".to_owned()),
            ref several => Err(format!(
                "the requirements belong to several profiles: {several:?}"
            )),
        }
    }

    fn check_coverage(&mut self, chapters: &[Chapter]) {
        if chapters.is_empty() {
            self.complain("", None, "no folder here is a chapter");
        }
        let scenarios = chapters.iter().flat_map(|chapter| &chapter.scenarios);
        let cited: BTreeSet<_> = scenarios.flat_map(|s| &s.requirements).collect();
        for chapter in chapters {
            for Requirement { id, line, .. } in &chapter.requirements {
                if !cited.contains(id) {
                    let readme = format!("{}/README.md", chapter.name);
                    self.complain(&readme, Some(*line), format!("no scenario cites `{id}`"));
                }
            }
        }
    }

    fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for part in self.texts.iter().flat_map(|(path, text)| [path, text]) {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let bytes = hasher.finalize();
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("sha256:{hex}")
    }
}
