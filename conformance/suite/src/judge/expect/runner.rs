use std::collections::BTreeSet;

use busproof_spec::action::Ran;

use super::{Checked, broken, mentions, same, shown, waiting, without, word};
use crate::judge::facts::Facts;

impl Facts<'_> {
    pub(super) fn ran(&self, expected: &Ran) -> Checked {
        let Some(run) = &self.ran else {
            return waiting("the runner ends", "it has not");
        };
        if run.status != Some(expected.status) {
            let how = super::lifecycle::exit(run.status);
            let observed = format!("it ended {how}, saying: {}", shown(&run.output));
            return broken(
                format!("the runner exits with status {}", expected.status),
                observed,
            );
        }
        let rows = |key: &str| run.report[key].as_array().into_iter().flatten();
        let verdicts: BTreeSet<_> = rows("results")
            .map(|result| (word(&result["subject"]), word(&result["verdict"])))
            .collect();
        let wanted = expected.verdicts.clone().map(BTreeSet::from_iter);
        same("the set of verdicts", wanted, Some(verdicts))?;
        same(
            "the report's `strict`",
            expected.strict,
            run.report["strict"].as_bool(),
        )?;
        let sources: Vec<_> = rows("brokers")
            .map(|broker| word(&broker["source"]))
            .collect();
        same(
            "the list of broker sources",
            expected.sources.as_ref(),
            Some(&sources),
        )?;
        mentions("the output", &run.output, &expected.mentions)?;
        mentions("junit.xml", &run.junit, &expected.junit)?;
        let everything = format!("{}\n{:#}\n{}", run.output, run.report, run.junit);
        without("what the runner wrote", &everything, &expected.without)
    }
}
