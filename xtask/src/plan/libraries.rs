//! Which libraries each target sees, links to, and takes objects from.

use super::Planner;
use crate::error::Result;
use crate::graph;
use crate::manifest::{Name, Target, TargetKind};

/// The libraries of each target, by position. Lists are reversed, so that a reversed dependency
/// order keeps the manifest's order among equals.
pub struct Libraries<'a> {
    targets: &'a [Target],
    pub all: Vec<Vec<usize>>,
    public: Vec<Vec<usize>>,
}

/// The libraries that one target depends on, directly or not. Each comes before those that it
/// needs.
pub struct Used<'a> {
    /// It compiles with their public settings.
    pub visible: Vec<&'a Target>,
    /// They are on its link line.
    pub linked: Vec<&'a Target>,
    /// Their objects go into its own file.
    pub objects: Vec<&'a Target>,
    /// The shared libraries that are loaded with it, whether or not it links to them.
    pub indirect: Vec<&'a Target>,
}

/// Which of a library's own libraries a walk goes on to.
enum Follow {
    All,
    Public,
    Nothing,
}

impl<'a> Libraries<'a> {
    /// The libraries that a library's users must link too, each with whether they compile with it.
    /// The walk does not go past those that `is_boundary` picks.
    pub fn behind(
        &self,
        library: usize,
        is_boundary: fn(&Target) -> bool,
    ) -> Vec<(&'a Target, bool)> {
        let walk = |with_private: bool| {
            let next = |index: usize| match &self.targets[index] {
                target if index != library && is_boundary(target) => &[][..],
                target if with_private && target.kind != TargetKind::Shared => &self.all[index],
                _ => &self.public[index],
            };
            graph::order(self.targets.len(), [library], next).unwrap_or_default()
        };
        let public: std::collections::HashSet<_> = walk(false).into_iter().collect();
        let others = walk(true).into_iter().rev().skip(1);
        others.map(|index| (&self.targets[index], public.contains(&index))).collect()
    }

    pub fn used_by(&self, direct: &[usize]) -> Used<'a> {
        let reach = |follow: &dyn Fn(usize) -> Follow| -> Vec<&'a Target> {
            let next = |index: usize| match follow(index) {
                Follow::All => &self.all[index][..],
                Follow::Public => &self.public[index],
                Follow::Nothing => &[],
            };
            let order = graph::order(self.targets.len(), direct.iter().copied(), next);
            order.unwrap_or_default().into_iter().rev().map(|index| &self.targets[index]).collect()
        };
        let is_linked_already = |index: usize| {
            self.targets[index].kind == TargetKind::Shared && self.targets[index].imported.is_none()
        };
        let has_no_file = |index: usize| {
            matches!(self.targets[index].kind, TargetKind::Object | TargetKind::Interface)
        };
        let only = |kind, mut targets: Vec<&'a Target>| {
            targets.retain(|target| target.kind == kind);
            targets
        };
        Used {
            visible: reach(&|_| Follow::Public),
            linked: reach(&|index| {
                if is_linked_already(index) { Follow::Public } else { Follow::All }
            }),
            objects: only(
                TargetKind::Object,
                reach(&|index| if has_no_file(index) { Follow::All } else { Follow::Nothing }),
            ),
            indirect: only(TargetKind::Shared, reach(&|_| Follow::All)),
        }
    }
}

impl<'a> Planner<'a> {
    pub(super) fn library_index(&self, name: &Name) -> Result<usize> {
        let index = self.target_index("library", &name.text, &name.at).map_err(|error| {
            let has_advice = error.message.contains("\nhelp: ");
            error.help((!has_advice).then(|| {
                "libraries of the system go in `system-libraries` or `pkg-config`, or need a [[dependency]]".to_owned()
            }))
        })?;
        match self.manifest.entries.targets[index].kind {
            TargetKind::Executable => {
                Err(name.at.error(format_args!("`{}` is an executable, not a library", name.text)))
            }
            _ => Ok(index),
        }
    }

    pub(super) fn libraries(&self) -> Result<Libraries<'a>> {
        let targets = &self.manifest.entries.targets;
        let position = |name| self.library_index(name);
        let mut libraries = Libraries { targets, all: Vec::new(), public: Vec::new() };
        for target in targets {
            libraries.all.push(target.libraries().rev().map(position).collect::<Result<_>>()?);
            let public = target.public.libraries.iter().rev().map(position);
            libraries.public.push(public.collect::<Result<_>>()?);
        }
        graph::order(targets.len(), 0..targets.len(), |index| &libraries.all[index]).map_err(
            |cycle| {
                let chain = graph::chain(&cycle, |index| &targets[index].name.text);
                targets[cycle[0]]
                    .name
                    .at
                    .error(format_args!("libraries use each other in a cycle: {chain}"))
            },
        )?;
        Ok(libraries)
    }
}
