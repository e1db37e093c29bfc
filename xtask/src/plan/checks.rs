//! Checks with their commands resolved, and what each needs built or run first.

use super::{Planner, index};
use crate::error::Result;
use crate::manifest::{Check, LinkMode, Name, Template};
use crate::{graph, host};
use camino::Utf8PathBuf;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Its command and environment have no placeholders left but those of devices.
pub struct PlannedCheck {
    pub check: Check,
    /// The launcher and the emulator.
    pub prefix: Vec<String>,
    pub directory: Utf8PathBuf,
    pub needs: Vec<Utf8PathBuf>,
    /// The checks that must pass first.
    pub after: Vec<usize>,
    /// The checks that run after this one, whatever became of it.
    pub cleanups: Vec<usize>,
    /// The checks that it waits for if they run, whatever becomes of them.
    pub follows: Vec<usize>,
    pub is_cleanup: bool,
    /// A driver of the project's own, to run on in place of the runtime.
    pub driver: Option<Utf8PathBuf>,
    /// Its program has the runtime linked in, so no other driver can take its place.
    pub bypasses_loader: bool,
    /// Its program is linked to the loader or, if it is no target, the project's programs are.
    pub uses_loader: bool,
}

/// A cleanup follows the checks that name it, and all that depend on those: what one check sets
/// up must stay until its users are done.
fn order_cleanups(checks: &mut [PlannedCheck]) {
    let (mut dependents, mut owners) =
        (vec![Vec::new(); checks.len()], BTreeMap::<_, Vec<_>>::new());
    for (position, check) in checks.iter().enumerate() {
        check.after.iter().for_each(|earlier| dependents[*earlier].push(position));
        check
            .cleanups
            .iter()
            .for_each(|cleanup| owners.entry(*cleanup).or_default().push(position));
    }
    for (&cleanup, named_by) in &owners {
        let (mut follows, mut pending) = (BTreeSet::from_iter(named_by.clone()), named_by.clone());
        while let Some(position) = pending.pop() {
            let users = dependents[position].iter().filter(|user| !owners.contains_key(user));
            pending.extend(users.filter(|user| follows.insert(**user)));
        }
        checks[cleanup].follows.extend(follows);
        checks[cleanup].is_cleanup = true;
    }
}

impl Planner<'_> {
    pub(super) fn plan_checks(&mut self) -> Result {
        let manifest = self.manifest;
        let checks = &manifest.entries.checks;
        let positions = index("check", checks.iter().map(|check| &check.name))?;
        self.plan.groups = self.groups(&positions)?;
        let data = self.data_for_checks()?;
        let groups: HashMap<_, _> =
            self.plan.groups.iter().map(|group| (group.name.as_str(), &group.checks[..])).collect();
        let checks_named = |names: &[Name]| {
            let mut found = Vec::new();
            for name in names {
                let text = name.text.as_str();
                match positions.get(text).map(std::slice::from_ref).or(groups.get(text).copied()) {
                    Some(members) => found.extend(members),
                    None if manifest.entries.switched_off.iter().any(|off| off.text == text) => {}
                    None => {
                        let known = positions.keys().chain(groups.keys()).copied();
                        return Err(manifest.unknown(
                            "check or group",
                            text,
                            Some(&name.at),
                            known,
                        ));
                    }
                }
            }
            Ok(found)
        };
        let mut planned = Vec::new();
        for (position, check) in checks.iter().enumerate() {
            let mut next = self.plan_check(check)?;
            next.needs.extend_from_slice(&data);
            for name in &check.settings.depends {
                let text = name.text.as_str();
                let earlier =
                    positions.get(text).map(std::slice::from_ref).or(groups.get(text).copied());
                let files = self.awaited.get(text);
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
            next.cleanups = checks_named(&check.settings.cleanup)?;
            next.follows = checks_named(&check.settings.after)?;
            next.follows.retain(|earlier| *earlier != position);
            // A cleanup has inherited its own name from `[check-defaults]`.
            if next.cleanups.contains(&position) {
                next.cleanups.clear();
            }
            planned.push(next);
        }
        order_cleanups(&mut planned);
        let edges: Vec<_> =
            planned.iter().map(|it| [&it.after[..], &it.follows].concat()).collect();
        graph::order(checks.len(), 0..checks.len(), |index| &edges[index]).map_err(|cycle| {
            let chain = graph::chain(&cycle, |index| &checks[index].name.text);
            checks[cycle[0]]
                .name
                .at
                .error(format_args!("checks depend on each other in a cycle: {chain}"))
        })?;
        self.plan.checks = planned;
        let name = Name { text: "run".into(), at: manifest.at.clone() };
        self.plan.default_check = Some(self.plan_check(&Check {
            name,
            command: Vec::new(),
            settings: manifest.check_defaults.clone(),
        })?);
        Ok(())
    }

    /// Programs find data by paths that cacl cannot see, so every check waits for all of it.
    fn data_for_checks(&mut self) -> Result<Vec<Utf8PathBuf>> {
        let mut files = self.configured.clone();
        for data in &self.manifest.entries.data {
            if data.files.iter().all(|(file, _)| file.literal().is_some()) {
                files.extend(self.copies(data)?.into_iter().map(|(_, copy)| copy));
            }
        }
        self.barrier("the data of checks", files)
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
        needs
            .extend(words.filter(|word| self.plan.producer(word).is_some()).map(Utf8PathBuf::from));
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
            uses_loader: target.map_or(Some(self.manifest.link), |target| self.link_mode(target))
                == Some(LinkMode::Loader),
            after: Vec::new(),
            cleanups: Vec::new(),
            follows: Vec::new(),
            is_cleanup: false,
            check,
            prefix,
            needs,
            driver,
        })
    }
}
