//! Groups of checks, which may hold other groups.

use super::{Planner, index};
use crate::error::Result;
use crate::graph;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Group {
    pub name: String,
    pub checks: Vec<usize>,
    pub default: bool,
}

impl<'a> Planner<'a> {
    /// Each group with all the checks in it, however deeply nested.
    pub(super) fn groups(&self, checks: &FxHashMap<&'a str, usize>) -> Result<Vec<Group>> {
        let entries = &self.manifest.entries;
        let declared = index("group", entries.groups.iter().map(|group| &group.name))?;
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
        let switched_off: FxHashSet<_> = entries.switched_off.iter().map(|off| &off.text).collect();
        for group in &entries.groups {
            for member in &group.members {
                match nodes.get(member.text.as_str()) {
                    Some(node) => members[nodes[group.name.text.as_str()]].push(*node),
                    None if switched_off.contains(&member.text) => {}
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
        let declared = |node: usize| declared.get(names[node]).map(|index| &entries.groups[*index]);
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
