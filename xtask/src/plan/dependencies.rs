//! The steps that build source dependencies, and the flags through which targets use any dependency.

use super::{Action, Content, Invocation, Planner, Step};
use crate::error::Result;
use crate::host::Module;
use crate::manifest::{Dependency, Installation, Manifest, Name, Provision, Target, TargetKind};
use crate::resolve::CmakeBuild;
use crate::text::{self, words};
use camino::Utf8Path;

impl<'a> Planner<'a> {
    pub(super) fn plan_dependencies(&mut self) -> Result {
        for Dependency { name, is_optional, provision } in &self.manifest.entries.dependencies {
            let module = match provision {
                Provision::Missing(cause) if !is_optional => Err(cause.clone()),
                Provision::Missing(_) | Provision::Tree(_) => Ok(Module::default()),
                Provision::Package(found) => Ok(found.module.clone()),
                Provision::Cmake(build) => Ok(self.plan_cmake_tree(name, build)?),
                Provision::Project { manifest, libraries, build_dir } => {
                    Ok(self.plan_project(name, manifest, libraries, build_dir)?)
                }
            };
            self.provided.insert(&name.text, (name, module));
        }
        Ok(())
    }

    fn plan_cmake_tree(&mut self, name: &Name, build: &CmakeBuild) -> Result<Module> {
        let mut module = build.module.clone();
        if build.targets.is_empty() {
            return Ok(module);
        }
        // A tree that only generates headers has no library to stand for it.
        let log = build.libraries.is_empty().then(|| build.build_dir.join("cacl-log"));
        let outputs = [&build.libraries[..], log.as_slice()].concat();
        let argv = [words!["cmake", "--build", build.build_dir, "--target"], build.targets.clone()];
        let invocation =
            Invocation { argv: argv.concat(), stdout: log, runs_jobs: true, ..Default::default() };
        let step = self.step(
            "",
            Action::Run(invocation),
            build.sources.clone(),
            &outputs[0],
            Some(&name.at),
        );
        module.before_compiling.push(outputs[0].clone());
        module.link_inputs.clone_from(&outputs);
        self.add_shared(Step { label: format!("build {}", name.text), outputs, ..step })?;
        for (library, soname) in &build.shared {
            let copy = self.linked_dir.join("lib").join(soname);
            let step =
                self.step("copy", Action::Copy, vec![library.clone()], &copy, Some(&name.at));
            if self.add_shared(step)? {
                self.install_built(&Installation::default(), &copy);
            }
            module.link_inputs.push(copy);
        }
        Ok(module)
    }

    /// Plans another manifest in a directory of its own. Its shared libraries go beside this
    /// project's, where programs find them, and are installed with them.
    fn plan_project(
        &mut self,
        name: &Name,
        manifest: &'a Manifest,
        libraries: &[Name],
        build_dir: &'a Utf8Path,
    ) -> Result<Module> {
        let mut inner = Planner::new(super::Inputs { manifest, build_dir, ..self.inputs })?;
        (inner.linked_dir, inner.runtime) = (self.linked_dir.clone(), self.runtime);
        inner.is_dependency = true;
        inner.plan_project_files()?;

        let mut user = Target::empty(name, TargetKind::Executable);
        (user.settings.link, user.settings.private.libraries) = (Some(None), libraries.to_vec());
        let module = inner.module_for(&user)?;

        let linked = self.linked_dir.join("lib");
        for mut step in inner.plan.steps {
            let shared_file =
                step.outputs.first().filter(|file| file.starts_with(&linked)).cloned();
            let content = shared_file.as_ref().map(|file| match &step.action {
                Action::Symlink(target) => Content::Symlink(target.clone()),
                _ => Content::File(file.clone()),
            });
            step.label = format!("{} of {}", step.label, name.text);
            let is_needed = |file: &_| {
                module.link_inputs.iter().any(|input| {
                    let stem = |path: &Utf8Path| {
                        path.file_name()
                            .and_then(|name| name.split(".so").next())
                            .map(str::to_owned)
                    };
                    stem(input) == stem(file)
                })
            };
            let installed = shared_file.filter(|file| is_needed(file.as_path())).zip(content);
            if let (true, Some((file, content))) = (self.add_shared(step)?, installed) {
                self.install(&Installation::default(), &file, content);
            }
        }
        Ok(module)
    }

    /// Adds a step unless another user of the same dependency has added it. Returns whether it is new.
    fn add_shared(&mut self, step: Step) -> Result<bool> {
        let signature = |step: &Step| text::hash((&step.action, &step.inputs));
        let known = self.plan.producer(&step.outputs[0]);
        if known.is_some_and(|index| signature(&self.plan.steps[index]) == signature(&step)) {
            return Ok(false);
        }
        self.add(step).map(|()| true)
    }
}
