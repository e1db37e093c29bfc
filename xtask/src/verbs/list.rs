//! `list`: what can be built, checked and set.

use crate::cli::Shared;
use crate::error::Result;
use crate::project::{Opening, Project};
use serde_json::json;

fn section(title: &str, rows: Vec<(String, String)>) {
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    if !rows.is_empty() {
        println!("{title}:");
    }
    for (name, details) in rows {
        println!("{}", format!("  {name:width$}  {details}").trim_end());
    }
}

pub fn list(shared: &Shared, json: bool) -> Result {
    let project = Project::open(shared, Opening::default())?;
    let (plan, options) = (&project.plan, &project.manifest.options.0);
    let name_of = |index: &usize| plan.checks[*index].check.name.text.as_str();
    let by_default = crate::check::select(&project, &[], &[])?;
    let is_default = |index: &usize| by_default.binary_search(index).is_ok();
    if json {
        let targets = plan
            .goals
            .iter()
            .map(|goal| json!({ "name": goal.name, "kind": goal.kind, "files": goal.files }));
        let checks = (0..plan.checks.len())
            .map(|index| json!({ "name": name_of(&index), "default": is_default(&index) }));
        let groups = plan.groups.iter().map(|group| {
            json!({ "name": group.name, "checks": Vec::from_iter(group.checks.iter().map(name_of)) })
        });
        let [targets, checks, groups] =
            [Vec::from_iter(targets), checks.collect(), groups.collect()];
        println!(
            "{:#}",
            json!({ "format": 1, "targets": targets, "checks": checks, "groups": groups, "options": options })
        );
        return Ok(());
    }
    section(
        "targets",
        plan.goals.iter().map(|goal| (goal.name.clone(), goal.kind.into())).collect(),
    );
    let remark = |index| {
        if is_default(&index) { "" } else { "not in the default run" }
    };
    section(
        "checks",
        (0..plan.checks.len())
            .map(|index| (name_of(&index).into(), remark(index).into()))
            .collect(),
    );
    section(
        "groups",
        plan.groups
            .iter()
            .map(|group| (group.name.clone(), crate::text::count(group.checks.len(), "check")))
            .collect(),
    );
    section(
        "options",
        options
            .iter()
            .map(|(name, setting)| (format!("{name}={}", setting.value), setting.help.clone()))
            .collect(),
    );
    Ok(())
}
