//! How targets use one another, and the steps of each.

use super::{Action, Content, Planner};
use crate::error::Result;
use crate::graph;
use crate::host::pkg_config::Module;
use crate::manifest::{LinkMode, Name, Target, TargetKind, Usage};
use camino::Utf8PathBuf;

/// The libraries of each target, by position. Lists are reversed, so that a reversed dependency
/// order keeps the manifest's order among equals.
struct Libraries<'a> {
    targets: &'a [Target],
    all: Vec<Vec<usize>>,
    public: Vec<Vec<usize>>,
}

impl<'a> Libraries<'a> {
    fn reach<'e>(&self, target: usize, edges: impl Fn(usize) -> &'e [usize]) -> Vec<&'a Target> {
        let order = graph::order(self.targets.len(), self.all[target].iter().copied(), edges)
            .unwrap_or_default();
        order.into_iter().rev().map(|index| &self.targets[index]).collect()
    }

    /// The libraries whose public settings a target compiles with.
    fn visible(&self, target: usize) -> Vec<&'a Target> {
        self.reach(target, |index| &self.public[index])
    }

    /// The libraries on its link line, each before those that it needs.
    fn linked(&self, target: usize) -> Vec<&'a Target> {
        self.reach(target, |index| match self.targets[index].kind {
            TargetKind::Shared if self.targets[index].imported.is_none() => &self.public[index],
            _ => &self.all[index],
        })
    }
}

impl<'a> Planner<'a> {
    /// `None` for a target that does not use OpenCL.
    pub(super) fn link_mode(&self, target: &Target) -> Option<LinkMode> {
        let is_built = target.imported.is_none() && target.kind != TargetKind::Interface;
        target.settings.link.unwrap_or(Some(self.manifest.link)).filter(|_| is_built)
    }

    /// Those of its pkg-config modules that were found.
    pub(super) fn modules_of(&self, usage: &Usage) -> impl Iterator<Item = &Module> {
        usage.pkg_config.iter().filter_map(|name| self.modules.get(&name.text)?.as_ref().ok())
    }

    fn libraries(&self) -> Result<Libraries<'a>> {
        let targets = &self.manifest.entries.targets;
        let position = |name: &Name| {
            let index = self.target_index("library", &name.text, &name.at).map_err(|error| {
                let has_advice = error.message.contains("\nhelp: ");
                error.help((!has_advice).then(|| {
                    "libraries of the system go in `system-libraries` or `pkg-config`".to_owned()
                }))
            })?;
            match targets[index].kind {
                TargetKind::Executable => Err(name
                    .at
                    .error(format_args!("`{}` is an executable, not a library", name.text))),
                _ => Ok(index),
            }
        };
        let mut libraries = Libraries { targets, all: Vec::new(), public: Vec::new() };
        for target in targets {
            let (private, public) = (&target.settings.private.libraries, &target.public.libraries);
            libraries
                .all
                .push(private.iter().chain(public).rev().map(position).collect::<Result<_>>()?);
            libraries.public.push(public.iter().rev().map(position).collect::<Result<_>>()?);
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

    pub(super) fn plan_targets(&mut self) -> Result {
        let libraries = self.libraries()?;
        for (index, target) in self.manifest.entries.targets.iter().enumerate() {
            self.install_headers(target)?;
            let Some(artifact) = self.artifact(target)?.filter(|_| target.imported.is_none())
            else {
                continue;
            };
            let (visible, linked) = (libraries.visible(index), libraries.linked(index));
            let mut after = self.refuse_missing_modules(target, &linked)?;
            after.extend(self.files_named(&target.depends)?);
            let mut step = match &target.package {
                Some(package) => self.cargo_step(target, package, &linked, &artifact)?,
                None => {
                    let objects = self.plan_objects(target, &visible, &after)?;
                    match target.kind {
                        TargetKind::Static => self.archive_step(target, objects, &artifact),
                        _ => self.link_step(target, objects, &linked, &artifact)?,
                    }
                }
            };
            step.after.extend(after);
            self.add(step)?;
            self.publish(&artifact, &target.settings.installation, Some(&target.name.at))?;
        }
        self.plan_compile_commands()
    }

    /// A file that can never be built, if the target needs a pkg-config module that is not there.
    fn refuse_missing_modules(
        &mut self,
        target: &Target,
        linked: &[&Target],
    ) -> Result<Vec<Utf8PathBuf>> {
        let users = [target].into_iter().chain(linked.iter().copied());
        let mut names = users.flat_map(Target::modules);
        let Some((name, cause)) =
            names.find_map(|name| Some((name, self.modules.get(&name.text)?.as_ref().err()?)))
        else {
            return Ok(Vec::new());
        };
        let path = self.private_dir.join("objects").join(&target.name.text).join("modules");
        let action =
            Action::Refuse(format!("{}:{}: error: {cause}", name.at.file(), name.at.line()));
        let mut step = self.step("find", action, Vec::new(), &path, Some(&name.at));
        step.label = format!("find {} for {}", name.text, target.name.text);
        self.add(step)?;
        Ok(vec![path])
    }

    /// A header keeps its path below the public include directory that holds it.
    fn install_headers(&mut self, target: &Target) -> Result {
        for header in &target.headers {
            let header = self.path_of(header)?;
            let mut roots = target
                .public
                .includes
                .iter()
                .map(|root| self.path_of(root))
                .collect::<Result<Vec<_>>>()?;
            roots.extend([self.generated_dir(), crate::files::parent(&header).into()]);
            let inner = roots
                .iter()
                .filter_map(|root| header.strip_prefix(root).ok())
                .find(|inner| crate::files::stays_inside(inner));
            let path = self
                .build_dir
                .join("include")
                .join(&target.headers_dir)
                .join(inner.unwrap_or("".into()));
            self.install(&target.settings.installation, &path, Content::File(header));
        }
        Ok(())
    }
}
