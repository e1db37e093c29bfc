//! Reads a manifest's `[[entries]]`, with their `when` and `for-each`.

use super::each::for_each;
use super::reader::{Table, Value};
use super::target::TargetSettings;
use super::*;
use crate::error::Result;
use std::collections::{HashMap, HashSet};

/// What a manifest passes on to its entries and to the manifests that it includes.
#[derive(Clone, Default)]
pub struct Defaults {
    pub targets: TargetSettings,
    pub checks: CheckSettings,
}

/// Names that are not entries, but that the manifest or the command line may still refer to.
#[derive(Default)]
pub struct Names {
    switched_off: Vec<Name>,
    families: Vec<Family>,
    pub skipped_any: bool,
}

impl Names {
    /// Reads each `[[key]]`, and keeps those that are switched on.
    pub fn read_all<T>(
        &mut self,
        root: &Table<'_>,
        key: &'static str,
        read: impl Fn(&Table<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        for value in root.list(key, Ok)? {
            let first_off = self.switched_off.len();
            let family = for_each(value, key, |mut table, _| {
                let active = table.apply_when()?;
                let entry = read(&table)?;
                table.finish()?;
                self.skipped_any |= !active;
                match active {
                    true => entries.push(entry),
                    false => self.switched_off.extend(table.optional("name", Value::name)?),
                }
                Ok(())
            })?;
            if let Some(mut family) = family {
                let off: HashSet<_> =
                    self.switched_off[first_off..].iter().map(Name::key).collect();
                family.members.retain(|member| !off.contains(member));
                match family.members.is_empty() && !off.is_empty() {
                    true => self.switched_off.push(family.name),
                    false => self.families.push(family),
                }
            }
        }
        Ok(entries)
    }
}

pub fn read_entries(root: &Table<'_>, defaults: &Defaults, entries: &mut Entries) -> Result {
    let (mut names, targets) = (Names::default(), &defaults.targets);
    let installation = &targets.installation;
    // These come first, because other entries may name files that only they make.
    entries.generators.extend(names.read_all(root, "generate", Generate::read)?);
    entries.kernels.extend(names.read_all(root, "kernel", |it| Kernel::read(it, installation))?);
    entries.targets.extend(names.read_all(root, "library", |it| Target::library(it, targets))?);
    entries
        .targets
        .extend(names.read_all(root, "executable", |it| Target::executable(it, targets))?);
    entries.icds.extend(names.read_all(root, "icd", |it| Icd::read(it, installation))?);
    entries.configured.extend(names.read_all(root, "configure", Configure::read)?);
    entries.data.extend(names.read_all(root, "copy", |it| Data::read(it, installation))?);
    for value in root.list("check", Ok)? {
        for_each(value, "check", |table, family| {
            for (mut check, active) in Check::read(table, &defaults.checks)? {
                check.settings.groups.extend(family.cloned());
                match active {
                    true => entries.checks.push(check),
                    // A group that only such checks join is switched off with them.
                    false => names
                        .switched_off
                        .extend([check.name].into_iter().chain(check.settings.groups)),
                }
            }
            Ok(())
        })?;
    }
    entries.groups.extend(names.read_all(root, "group", Group::read)?);
    entries.prerequisites.extend(names.read_all(root, "prerequisite", Prerequisite::read)?);
    entries.switched_off.extend(names.switched_off);
    entries.families.extend(names.families);
    Ok(())
}

/// Replaces each `for-each` family by its members: in `embed` and `libraries`, and where a
/// placeholder for it is a whole item of a command or of a list of files.
pub fn expand_families(entries: &mut Entries) {
    let mut members: HashMap<_, Vec<&String>> = HashMap::new();
    for family in &entries.families {
        members.entry((family.kind, &family.name.text)).or_default().extend(&family.members);
    }
    let expand = |kind, list: &mut Vec<Name>| {
        for name in std::mem::take(list) {
            let member = |text: &&String| Name { text: text.to_string(), at: name.at.clone() };
            match members.get(&(kind, &name.text)) {
                Some(members) => list.extend(members.iter().map(member)),
                None => list.push(name.clone()),
            }
        }
    };
    for target in &mut entries.targets {
        expand("kernel", &mut target.embed);
        expand("library", &mut target.settings.private.libraries);
        expand("library", &mut target.public.libraries);
    }
    let files_of = |item: &Template| {
        let (name, kinds, make): (_, &[_], fn(String) -> Built) = match item.only_file()? {
            Built::Kernel(name) => (name, &["kernel"], Built::Kernel),
            Built::Target(name) => (name, &["executable", "library"], Built::Target),
            Built::Generated(_) | Built::Runtime => return None,
        };
        let members = kinds.iter().find_map(|kind| members.get(&(*kind, name)))?;
        let file = |member: &&String| {
            let mut file = item.clone();
            file.parts[1] = Part::File(make(member.to_string()));
            file
        };
        Some(members.iter().map(file).collect::<Vec<_>>())
    };
    let commands = entries.checks.iter_mut().map(|check| &mut check.command);
    let generators = entries.generators.iter_mut().flat_map(|it| [&mut it.command, &mut it.inputs]);
    for list in commands.chain(generators) {
        let items = std::mem::take(list).into_iter();
        list.extend(items.flat_map(|item| files_of(&item).unwrap_or_else(|| vec![item])));
    }
    for data in &mut entries.data {
        for (item, directory) in std::mem::take(&mut data.files) {
            let files = files_of(&item).unwrap_or_else(|| vec![item]);
            data.files.extend(files.into_iter().map(|file| (file, directory.clone())));
        }
    }
}
