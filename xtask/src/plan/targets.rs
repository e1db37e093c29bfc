//! The steps of each target.

use super::{Action, Content, Planner};
use crate::error::Result;
use crate::host::Module;
use crate::manifest::{LinkMode, Name, Target, TargetKind, Usage};
use camino::Utf8PathBuf;

impl<'a> Planner<'a> {
    /// `None` for a target that does not use OpenCL.
    pub(super) fn link_mode(&self, target: &Target) -> Option<LinkMode> {
        let is_built = target.imported.is_none() && target.kind != TargetKind::Interface;
        target.settings.link.unwrap_or(Some(self.manifest.link)).filter(|_| is_built)
    }

    /// Those of its pkg-config modules and its dependency that were found.
    pub(super) fn modules_of<'s>(&'s self, usage: &'s Usage) -> impl Iterator<Item = &'s Module> {
        self.requirements(usage).filter_map(|(_, module)| module.as_ref().ok())
    }

    fn requirements<'s>(
        &'s self,
        usage: &'s Usage,
    ) -> impl Iterator<Item = (&'s Name, &'s Result<Module, String>)> {
        let modules =
            usage.pkg_config.iter().filter_map(|name| Some((name, self.modules.get(&name.text)?)));
        let dependency = usage.dependency.as_deref().and_then(|name| self.provided.get(name));
        modules.chain(dependency.map(|(name, module)| (*name, module)))
    }

    pub(super) fn plan_targets(&mut self) -> Result {
        let libraries = self.libraries()?;
        for (index, target) in self.manifest.entries.targets.iter().enumerate() {
            self.install_headers(target)?;
            if target.imported.is_some() || target.kind == TargetKind::Interface {
                continue;
            }
            let used = libraries.used_by(&libraries.all[index]);
            let mut after = self.refuse_missing_modules(target, &used.linked)?;
            after.extend(self.awaited(&target.depends)?);
            let mut objects = self.plan_objects(target, &used.visible, &after)?;
            let Some(artifact) = self.artifact(target)? else {
                continue;
            };
            for library in &used.objects {
                objects.extend(self.objects_of(library)?);
            }
            let mut step = match (&target.package, target.kind) {
                (Some(package), _) => {
                    self.cargo_step(target, package, objects, &used, &artifact)?
                }
                (None, _) if objects.is_empty() => {
                    let lack = if target.sources.is_empty() {
                        "no `sources`"
                    } else {
                        "only headers among its sources"
                    };
                    return Err(target
                        .name
                        .at
                        .error(format_args!("`{}` has {lack}", target.name.text)));
                }
                (None, TargetKind::Static) => self.archive_step(target, objects, &artifact),
                (None, _) => self.link_step(target, objects, &used, &artifact)?,
            };
            step.after.extend(after);
            self.add(step)?;
            let installation = &target.settings.installation;
            if target.kind != TargetKind::Executable {
                self.publish(&artifact, installation, Some(&target.name.at))?;
                continue;
            }
            let directory = target.install_dir.as_deref().unwrap_or("bin".into());
            let path = directory.join(artifact.file.file_name().unwrap_or_default());
            self.install(installation, &path, Content::File(artifact.file));
            if self.linkage(target, &used)?.mode.is_some_and(|mode| mode != LinkMode::Loader) {
                self.plan.tied_programs.insert(path);
            }
        }
        Ok(())
    }

    /// What a target outside this project needs in order to use the `libraries` of `user`.
    pub(super) fn module_for(&mut self, user: &Target) -> Result<Module> {
        let libraries = self.libraries()?;
        let direct = user.libraries().rev().map(|name| self.library_index(name));
        let used = libraries.used_by(&direct.collect::<Result<Vec<_>>>()?);
        let (mut module, linkage) =
            (self.compile_module(user, &used.visible)?, self.linkage(user, &used)?);
        module.before_compiling.extend(self.refuse_missing_modules(user, &used.linked)?);
        for library in &used.objects {
            module.link_inputs.extend(self.objects_of(library)?);
        }
        let objects = module.link_inputs.iter().map(ToString::to_string);
        module.link = objects.chain(linkage.flags).chain(linkage.args).collect();
        module.link_inputs.extend(linkage.inputs);
        // Shared libraries that are used only privately must be installed too.
        for library in used.indirect.iter().filter(|library| library.imported.is_none()) {
            module.link_inputs.extend(self.artifact(library)?.map(|it| it.by_name().into()));
        }
        Ok(Module { has_cxx: linkage.has_cxx, uses_opencl: linkage.mode.is_some(), ..module })
    }

    /// A file that can never be built, if the target needs a package that is not there.
    fn refuse_missing_modules(
        &mut self,
        target: &Target,
        linked: &[&Target],
    ) -> Result<Vec<Utf8PathBuf>> {
        let users = [target].into_iter().chain(linked.iter().copied());
        let usages = users.flat_map(|user| [&user.settings.private, &user.public]);
        let mut required = usages.flat_map(|usage| self.requirements(usage));
        let Some((name, cause)) = required.find_map(|(name, it)| Some((name, it.as_ref().err()?)))
        else {
            return Ok(Vec::new());
        };
        // A dependency's user may share its name with one of the dependency's own targets.
        let file = if target.sources.is_empty() { "exported-modules" } else { "modules" };
        let path = self.private_dir.join("objects").join(&target.name.text).join(file);
        let action =
            Action::Refuse(format!("{}:{}: error: {cause}", name.at.file(), name.at.line()));
        let mut step = self.step("find", action, Vec::new(), &path, Some(&name.at));
        step.label = format!("find {} for {}", name.text, target.name.text);
        drop(required);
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
