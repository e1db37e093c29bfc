//! Which checks and cases the names on the command line mean, and what must run with them.

use super::Failures;
use crate::error::{Error, Result};
use crate::graph;
use crate::plan::PlannedCheck;
use crate::project::Project;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Whether `name` fits a pattern with `*`, `?` or `[…]`. An exact name always fits.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name
        || is_pattern(pattern)
            && glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

const WILDCARDS: [char; 3] = ['*', '?', '['];

fn is_pattern(word: &str) -> bool {
    word.contains(WILDCARDS)
}

/// What is selected, sharded and remembered: a check, or one of its cases.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit {
    /// Its position in the plan.
    pub check: usize,
    /// `CHECK` or `CHECK/CASE`.
    pub name: String,
}

/// The checks that a word means.
#[derive(Default)]
struct Meaning {
    whole: Vec<usize>,
    /// Those of whose cases it may mean some. Only their programs know.
    in_part: Vec<usize>,
}

fn meaning(project: &Project, word: &str) -> Result<Meaning> {
    let plan = &project.plan;
    let checks = plan.checks.iter().enumerate();
    let named =
        checks.clone().map(|(index, planned)| (planned.check.name.text.as_str(), vec![index]));
    let groups = plan.groups.iter().map(|group| (group.name.as_str(), group.checks.clone()));
    let all: Vec<_> = named.chain(groups).collect();
    if let Some((_, checks)) = all.iter().find(|(name, _)| *name == word) {
        return Ok(Meaning { whole: checks.clone(), ..Meaning::default() });
    }
    let literal = word.split(WILDCARDS).next().unwrap_or_default();
    let may_mean_cases = |planned: &PlannedCheck| {
        let prefix = format!("{}/", planned.check.name.text);
        let may_reach =
            is_pattern(word) && word.contains(['*', '/']) && prefix.starts_with(literal);
        planned.check.settings.discover.is_some() && (word.starts_with(&prefix) || may_reach)
    };
    let in_part: Vec<_> =
        checks.filter(|(_, it)| may_mean_cases(it)).map(|(index, _)| index).collect();
    if in_part.is_empty() {
        if !is_pattern(word) {
            let names = all.iter().map(|(name, _)| *name);
            return Err(project.manifest.unknown("check or group", word, None, names));
        }
        glob::Pattern::new(word).map_err(|cause| {
            Error::usage(format_args!("`{word}` is not a pattern: {}", cause.msg))
        })?;
    }
    // `cl` holds nearly everything, which a pattern such as `c*` does not mean.
    let matching = all.into_iter().filter(|(name, _)| *name != "cl" && matches(word, name));
    Ok(Meaning { whole: matching.flat_map(|(_, checks)| checks).collect(), in_part })
}

pub struct Selection<'a> {
    project: &'a Project,
    /// By position in the plan: `None` for all of a check, or else the words for its cases.
    checks: BTreeMap<usize, Option<Vec<&'a str>>>,
    exclude: &'a [String],
    failures: Option<&'a Failures>,
}

impl<'a> Selection<'a> {
    /// With `failures`, only those are chosen, also if they are not in the default run.
    pub fn new(
        project: &'a Project,
        names: &'a [String],
        exclude: &'a [String],
        failures: Option<&'a Failures>,
    ) -> Result<Self> {
        let (plan, mut checks) = (&project.plan, BTreeMap::new());
        if names.is_empty() {
            let is_chosen = |index: &usize| {
                failures.is_some() || !plan.checks[*index].check.settings.not_default
            };
            let in_groups =
                plan.groups.iter().filter(|group| group.default).flat_map(|it| it.checks.clone());
            checks.extend(
                (0..plan.checks.len())
                    .filter(is_chosen)
                    .chain(in_groups)
                    .map(|index| (index, None)),
            );
        }
        for name in names {
            let Meaning { whole, in_part } = meaning(project, name)?;
            for index in in_part {
                checks
                    .entry(index)
                    .or_insert(Some(Vec::new()))
                    .iter_mut()
                    .for_each(|it| it.push(name.as_str()));
            }
            checks.extend(whole.into_iter().map(|index| (index, None)));
        }
        for name in exclude {
            meaning(project, name)?.whole.iter().for_each(|index| drop(checks.remove(index)));
        }
        checks.retain(|index, _| {
            failures.is_none_or(|it| it.has_any_of(&plan.checks[*index].check.name.text))
        });
        Ok(Selection { project, checks, exclude, failures })
    }

    /// Positions in the plan, without the checks that these depend on.
    pub fn checks(&self) -> Vec<usize> {
        self.checks.keys().copied().collect()
    }

    /// Whether only some cases of a check may be chosen, or none.
    pub fn has_partial_checks(&self) -> bool {
        self.checks.values().any(Option::is_some)
    }

    /// Keeps the chosen ones among all the units of the chosen checks.
    pub fn narrow(&self, mut units: Vec<Unit>) -> Result<Vec<Unit>> {
        let name_of = |unit: &Unit| &self.project.plan.checks[unit.check].check.name.text;
        // A program that could not list its cases has one unit, which shows that failure.
        let is_case = |unit: &Unit| unit.name != *name_of(unit);
        let names: HashSet<_> = units.iter().map(|unit| unit.name.as_str()).collect();
        let words = self.checks.values().flatten().flatten();
        if let Some(word) =
            words.into_iter().find(|word| !is_pattern(word) && !names.contains(*word))
            && !units.iter().any(|unit| !is_case(unit) && word.starts_with(name_of(unit)))
        {
            return Err(self.project.manifest.unknown("case", word, None, names.iter().copied()));
        }
        units.retain(|unit| {
            let fits = |word: &str| matches(word, &unit.name);
            !is_case(unit)
                || self.checks[&unit.check]
                    .as_ref()
                    .is_none_or(|words| words.iter().any(|word| fits(word)))
                    && !self.exclude.iter().any(|word| fits(word))
                    && self.failures.is_none_or(|it| it.has(name_of(unit), &unit.name))
        });
        Ok(units)
    }

    /// The checks that run because of `chosen`, whether or not they are among them: those that
    /// they depend on, and their cleanups.
    pub fn companions(&self, chosen: &[usize]) -> BTreeSet<usize> {
        let (checks, mut pending, mut found) =
            (&self.project.plan.checks, chosen.to_vec(), BTreeSet::new());
        while let Some(index) = pending.pop() {
            let others = checks[index].after.iter().chain(&checks[index].cleanups);
            pending.extend(others.filter(|other| found.insert(**other)));
        }
        found
    }

    /// `chosen` with its companions, each after all that it must wait for.
    pub fn in_order(&self, chosen: &[usize]) -> Vec<usize> {
        let checks = &self.project.plan.checks;
        let all: BTreeSet<_> =
            self.companions(chosen).into_iter().chain(chosen.iter().copied()).collect();
        let waits_for = |planned: &PlannedCheck| {
            Vec::from_iter(
                planned.after.iter().chain(&planned.follows).copied().filter(|it| all.contains(it)),
            )
        };
        let edges: Vec<_> = checks.iter().map(waits_for).collect();
        graph::order(checks.len(), all.iter().copied(), |index| &edges[index]).unwrap_or_default()
    }
}

/// Positions in the plan, without the checks that these depend on.
pub fn select(project: &Project, names: &[String], exclude: &[String]) -> Result<Vec<usize>> {
    Ok(Selection::new(project, names, exclude, None)?.checks())
}
