//! Which checks the names on the command line mean.

use crate::error::{Error, Result};
use crate::project::Project;
use std::collections::BTreeSet;

/// Whether `name` fits a pattern with `*`, `?` or `[…]`. An exact name always fits.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name
        || is_pattern(pattern)
            && glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

fn is_pattern(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

fn named(project: &Project, word: &str) -> Result<Vec<usize>> {
    let plan = &project.plan;
    let checks = plan
        .checks
        .iter()
        .enumerate()
        .map(|(index, planned)| (planned.check.name.text.as_str(), vec![index]));
    let all: Vec<_> = checks
        .chain(plan.groups.iter().map(|group| (group.name.as_str(), group.checks.clone())))
        .collect();
    if let Some((_, checks)) = all.iter().find(|(name, _)| *name == word) {
        return Ok(checks.clone());
    }
    if !is_pattern(word) {
        return Err(project.manifest.unknown(
            "check or group",
            word,
            None,
            all.iter().map(|(name, _)| *name),
        ));
    }
    glob::Pattern::new(word)
        .map_err(|cause| Error::usage(format_args!("`{word}` is not a pattern: {}", cause.msg)))?;
    // `cl` holds nearly everything, which a pattern such as `c*` does not mean.
    Ok(all
        .into_iter()
        .filter(|(name, _)| *name != "cl" && matches(word, name))
        .flat_map(|(_, checks)| checks)
        .collect())
}

/// Positions in the plan, without the checks that these depend on.
pub fn select(project: &Project, names: &[String], exclude: &[String]) -> Result<Vec<usize>> {
    let plan = &project.plan;
    let mut chosen = BTreeSet::new();
    if names.is_empty() {
        chosen.extend(
            (0..plan.checks.len()).filter(|index| !plan.checks[*index].check.settings.not_default),
        );
        chosen.extend(
            plan.groups.iter().filter(|group| group.default).flat_map(|group| &group.checks),
        );
    }
    for name in names {
        chosen.extend(named(project, name)?);
    }
    for name in exclude {
        for index in named(project, name)? {
            chosen.remove(&index);
        }
    }
    Ok(chosen.into_iter().collect())
}
