//! Checks with their commands resolved, what each needs built or run first, and their groups.

use super::{Planner, index};
use crate::error::Result;
use crate::manifest::{Check, LinkMode, Name, Template};
use crate::{graph, host};
use camino::Utf8PathBuf;
use std::collections::HashMap;

/// In its command and environment only devices are still placeholders.
pub struct PlannedCheck {
    pub check: Check,
    /// The launcher and the emulator.
    pub prefix: Vec<String>,
    pub directory: Utf8PathBuf,
    pub needs: Vec<Utf8PathBuf>,
    /// The checks that must pass first.
    pub after: Vec<usize>,
    /// A driver of the project's own, to run on in place of the runtime.
    pub driver: Option<Utf8PathBuf>,
    /// Its program has the runtime linked in, so no other driver can take its place.
    pub bypasses_loader: bool,
}

pub struct Group {
    pub name: String,
    pub checks: Vec<usize>,
    pub default: bool,
}

impl<'a> Planner<'a> {
    pub(super) fn plan_checks(&mut self) -> Result {
        let manifest = self.manifest;
        let checks = &manifest.entries.checks;
        let positions = index("check", checks.iter().map(|check| &check.name))?;
        self.plan.groups = self.groups(&positions)?;
        let groups: HashMap<_, _> =
            self.plan.groups.iter().map(|group| (group.name.as_str(), &group.checks[..])).collect();

        // Programs find data by paths that cacl cannot see, so every check waits for all of it.
        let plain_data = manifest
            .entries
            .data
            .iter()
            .filter(|data| data.files.iter().all(|(file, _)| file.literal().is_some()));
        let data = plain_data.map(|data| self.copies(data)).collect::<Result<Vec<_>>>()?.concat();
        let mut planned = Vec::new();
        for (position, check) in checks.iter().enumerate() {
            let mut next = self.plan_check(check)?;
            next.needs.extend(data.iter().map(|(_, copy)| copy.clone()));
            for name in &check.settings.depends {
                let text = name.text.as_str();
                let earlier =
                    positions.get(text).map(std::slice::from_ref).or(groups.get(text).copied());
                let files = self.named.get(text);
                if earlier.is_none() && files.is_none() {
                    let known =
                        positions.keys().chain(groups.keys()).chain(self.named.keys()).copied();
                    return Err(manifest.unknown(
                        "check, group or target",
                        text,
                        Some(&name.at),
                        known,
                    ));
                }
                // A check often shares its name with its program.
                let means_target = |_: &&[usize]| {
                    files.is_some() && earlier.is_some_and(|earlier| earlier.contains(&position))
                };
                next.after
                    .extend(earlier.filter(|earlier| !means_target(earlier)).into_iter().flatten());
                next.needs.extend(files.into_iter().flatten().cloned());
            }
            planned.push(next);
        }
        graph::order(checks.len(), 0..checks.len(), |index| &planned[index].after).map_err(
            |cycle| {
                let chain = graph::chain(&cycle, |index| &checks[index].name.text);
                checks[cycle[0]]
                    .name
                    .at
                    .error(format_args!("checks depend on each other in a cycle: {chain}"))
            },
        )?;
        self.plan.checks = planned;
        let name = Name { text: "run".into(), at: manifest.at.clone() };
        self.plan.default_check = Some(self.plan_check(&Check {
            name,
            command: Vec::new(),
            settings: manifest.check_defaults.clone(),
        })?);
        Ok(())
    }

    fn plan_check(&self, written: &Check) -> Result<PlannedCheck> {
        let (mut check, mut needs, settings) = (written.clone(), Vec::new(), &written.settings);
        let mut target = None;
        if let Some(word) = check.command.first_mut() {
            let (program, index) = self.program(word);
            (*word, target) = (program, index.map(|index| &self.manifest.entries.targets[index]));
        }
        let values = check.settings.env.iter_mut().map(|(_, value)| value);
        for template in check.command.iter_mut().chain(values) {
            *template = self.resolve(template, &mut needs)?;
        }
        // A built file may also be named by its plain path.
        let words = check.command.iter().filter_map(Template::literal);
        needs.extend(
            words.filter(|word| self.plan.producers.contains_key(*word)).map(Utf8PathBuf::from),
        );
        let mut prefix = Vec::new();
        if settings.gtest {
            prefix = host::split_words(
                "CA_GTEST_LAUNCHER",
                self.manifest.options.get("CA_GTEST_LAUNCHER"),
            )?;
        }
        if settings.emulate.unwrap_or(target.is_some()) {
            prefix.extend_from_slice(&self.toolchain.emulator);
        }
        let driver = settings.icd.as_ref().map(|name| self.driver(name)).transpose()?;
        needs.extend(driver.clone());
        Ok(PlannedCheck {
            directory: settings
                .working_dir
                .as_ref()
                .map_or_else(|| Ok(self.manifest.directory.clone()), |path| self.path_of(path))?,
            bypasses_loader: target
                .and_then(|target| self.link_mode(target))
                .is_some_and(|mode| mode != LinkMode::Loader),
            after: Vec::new(),
            check,
            prefix,
            needs,
            driver,
        })
    }

    /// Each group with all the checks in it, however deeply nested.
    fn groups(&self, checks: &HashMap<&'a str, usize>) -> Result<Vec<Group>> {
        let entries = &self.manifest.entries;
        index("group", entries.groups.iter().map(|group| &group.name))?;
        // Checks and groups are nodes of one graph, the checks first.
        let mut names: Vec<&str> =
            entries.checks.iter().map(|check| check.name.text.as_str()).collect();
        let mut nodes = checks.clone();
        let joined = entries.checks.iter().flat_map(|check| &check.settings.groups);
        if let Some(taken) = entries.checks.iter().find(|check| check.name.text == "cl") {
            return Err(taken.name.at.error("`cl` is the name of the built-in group"));
        }
        nodes.insert("cl", names.len());
        names.push("cl");
        for name in entries.groups.iter().map(|group| &group.name).chain(joined) {
            if checks.contains_key(name.text.as_str()) {
                return Err(name
                    .at
                    .error(format_args!("`{}` names both a group and a check", name.text)));
            }
            nodes.entry(&name.text).or_insert_with(|| {
                names.push(&name.text);
                names.len() - 1
            });
        }
        let mut members = vec![Vec::new(); names.len()];
        for (position, check) in entries.checks.iter().enumerate() {
            let built_in = (!check.settings.not_in_cl).then_some("cl");
            for group in check.settings.groups.iter().map(|name| name.text.as_str()).chain(built_in)
            {
                members[nodes[group]].push(position);
            }
        }
        for group in &entries.groups {
            for member in &group.members {
                match nodes.get(member.text.as_str()) {
                    Some(node) => members[nodes[group.name.text.as_str()]].push(*node),
                    None if entries.switched_off.iter().any(|off| off.text == member.text) => {}
                    None => {
                        return Err(self.manifest.unknown(
                            "check or group",
                            &member.text,
                            Some(&member.at),
                            names.iter().copied(),
                        ));
                    }
                }
            }
        }
        let declared =
            |node: usize| entries.groups.iter().find(|group| group.name.text == names[node]);
        let flatten = |node: usize| {
            let mut reached =
                graph::order(names.len(), [node], |node| &members[node]).map_err(|cycle| {
                    let at = declared(cycle[0]).map_or(&self.manifest.at, |group| &group.name.at);
                    at.error(format_args!(
                        "groups hold each other in a cycle: {}",
                        graph::chain(&cycle, |node| names[node])
                    ))
                })?;
            reached.retain(|node| *node < checks.len());
            Ok(Group {
                name: names[node].into(),
                checks: reached,
                default: declared(node).is_some_and(|group| group.default),
            })
        };
        (checks.len()..names.len()).map(flatten).collect()
    }
}
