//! The outcomes of tests, and the text in which the expected ones are kept:
//!
//! ```text
//! [group]
//! pass a test
//! fail another test ## why that is right
//! ```

use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const BEFORE_REASON: &str = " ## ";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub group: String,
    /// Empty if the group is a single test.
    pub test: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Results(BTreeMap<Name, Entry>);

#[derive(Debug, PartialEq)]
struct Entry {
    /// Such as `pass`, `fail`, `skip`, `crash` or `timeout`.
    outcome: String,
    reason: Option<String>,
}

impl Results {
    pub fn add(&mut self, group: &str, test: &str, outcome: &str) {
        let name = Name { group: group.into(), test: test.trim().into() };
        self.0.insert(name, Entry { outcome: outcome.into(), reason: None });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn parse(text: &str) -> Result<Results> {
        let (mut results, mut group) = (Results::default(), None);
        for line in text.lines().filter(|line| !line.is_empty()) {
            if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                group = Some(heading);
                continue;
            }
            let group = group.with_context(|| format!("`{line}` comes before any group"))?.into();
            let (line, reason) = match line.split_once(BEFORE_REASON) {
                Some((line, reason)) => (line, Some(reason.into())),
                None => (line, None),
            };
            let (outcome, test) = line.split_once(' ').unwrap_or((line, ""));
            results.0.insert(
                Name { group, test: test.into() },
                Entry { outcome: outcome.into(), reason },
            );
        }
        Ok(results)
    }

    /// A line for each test whose outcome is not the one expected here, better or worse.
    pub fn differences(&self, found: &Results, is_selected: &dyn Fn(&Name) -> bool) -> Vec<String> {
        let expected = self.0.keys().filter(|name| is_selected(name));
        let names: BTreeSet<&Name> = expected.chain(found.0.keys()).collect();
        let difference = |name: &Name| {
            let [expected, found] = [self, found].map(|it| it.0.get(name).map(|it| &it.outcome));
            let what = match (expected, found) {
                (Some(expected), Some(found)) if expected != found => {
                    format!("{found}, expected {expected}")
                }
                (Some(expected), None) => format!("did not run, expected {expected}"),
                (None, Some(found)) => format!("{found}, but it is not in the list"),
                _ => return None,
            };
            Some(format!("{}: {what}", format!("{} {}", name.group, name.test).trim_end()))
        };
        names.into_iter().filter_map(difference).collect()
    }

    /// Replaces the selected tests. One whose outcome is the same keeps its reason.
    pub fn update(&mut self, found: Results, is_selected: &dyn Fn(&Name) -> bool) {
        self.0.retain(|name, entry| match found.0.get(name) {
            Some(new) => new.outcome == entry.outcome,
            None => !is_selected(name),
        });
        for (name, entry) in found.0 {
            self.0.entry(name).or_insert(entry);
        }
    }

    /// Such as `2 fail, 40 pass`.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.0.values().for_each(|entry| *counts.entry(&entry.outcome).or_default() += 1);
        let counts = counts.iter().map(|(outcome, count)| format!("{count} {outcome}"));
        counts.collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_group = None;
        for (Name { group, test }, Entry { outcome, reason }) in &self.0 {
            if last_group.replace(group) != Some(group) {
                writeln!(f, "[{group}]")?;
            }
            f.write_str(format!("{outcome} {test}").trim_end())?;
            reason.iter().try_for_each(|reason| write!(f, "{BEFORE_REASON}{reason}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_change_is_a_difference_and_recording_keeps_reasons() {
        let text = "[a]\nfail better ## why\npass gone\nfail same ## why\npass worse\n[b]\npass\n";
        let mut expected = Results::parse(text).unwrap();
        let found = Results::parse("[a]\npass better\nskip new\nfail same\ncrash worse").unwrap();
        let is_selected = |name: &Name| name.group == "a";
        let differences = [
            "a better: pass, expected fail",
            "a gone: did not run, expected pass",
            "a new: skip, but it is not in the list",
            "a worse: crash, expected pass",
        ];
        assert_eq!(expected.differences(&found, &is_selected), differences);
        expected.update(found, &is_selected);
        let text = "[a]\npass better\nskip new\nfail same ## why\ncrash worse\n[b]\npass\n";
        assert_eq!(expected.to_string(), text);
    }

    #[test]
    fn each_expected_failure_has_a_reason() {
        for text in [include_str!("expected/cts.txt"), include_str!("expected/piglit.txt")] {
            let results = Results::parse(text).unwrap();
            assert_eq!(results.to_string(), text);
            for (name, Entry { outcome, reason }) in &results.0 {
                assert!(matches!(&**outcome, "pass" | "skip") || reason.is_some(), "{name:?}");
            }
        }
    }
}
