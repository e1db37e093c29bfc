//! Turns a manifest into steps. This reads no file and starts no process, so any platform's plan
//! can be made, shown and tested on any other.

mod artifact;
mod checks;
mod compile;
mod consumers;
mod link;
mod products;
mod runtime;
mod step;
mod targets;

pub use checks::{Group, PlannedCheck};
pub use compile::{Language, sanitizers};
pub use runtime::registration;
pub use step::{Action, CargoBuild, Content, Goal, Installed, Invocation, Step};

use crate::error::Result;
use crate::host::{Toolchain, pkg_config::Modules};
use crate::manifest::{Built, Installation, Location, Manifest, Name, Part, Template};
use crate::runtime::Store;
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::HashMap;

/// Holds all that is not of an install prefix's shape: objects, logs and the journal.
pub const PRIVATE_DIR: &str = ".cacl";

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The step that writes each file.
    pub producers: HashMap<String, usize>,
    pub goals: Vec<Goal>,
    pub installed: Vec<Installed>,
    pub checks: Vec<PlannedCheck>,
    pub groups: Vec<Group>,
    /// The root manifest's defaults, as a check with no command.
    pub default_check: Option<PlannedCheck>,
    /// The runtime's shared library, under its unversioned name.
    pub runtime: Utf8PathBuf,
    /// All its files, unless nothing in a cross build uses it.
    pub runtime_files: Vec<Utf8PathBuf>,
    pub compile_commands: Utf8PathBuf,
}

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub manifest: &'a Manifest,
    pub toolchain: &'a Toolchain,
    pub build_dir: &'a Utf8Path,
    /// Link modes that are built side by side share what Cargo compiles, below this.
    pub top_dir: &'a Utf8Path,
    pub store: &'a Store,
    pub modules: &'a Modules,
}

struct Planner<'a> {
    manifest: &'a Manifest,
    toolchain: &'a Toolchain,
    build_dir: &'a Utf8Path,
    private_dir: Utf8PathBuf,
    cargo_dir: Utf8PathBuf,
    modules: &'a Modules,
    targets: HashMap<&'a str, usize>,
    kernels: HashMap<&'a str, usize>,
    /// The files behind each name that `depends` can give.
    named: HashMap<&'a str, Vec<Utf8PathBuf>>,
    plan: Plan,
}

pub fn make(inputs: Inputs<'_>) -> Result<Plan> {
    let Inputs { manifest, toolchain, build_dir, top_dir, store, modules } = inputs;
    let entries = &manifest.entries;
    let mut planner = Planner {
        manifest,
        toolchain,
        build_dir,
        private_dir: build_dir.join(PRIVATE_DIR),
        cargo_dir: top_dir.join(PRIVATE_DIR).join("cargo"),
        modules,
        targets: index("target", entries.targets.iter().map(|target| &target.name))?,
        kernels: index("kernel", entries.kernels.iter().map(|kernel| &kernel.name))?,
        named: HashMap::new(),
        plan: Plan::default(),
    };
    planner.name_goals()?;
    planner.plan_runtime(store)?;
    planner.plan_products()?;
    planner.plan_targets()?;
    planner.plan_checks()?;
    Ok(planner.plan)
}

fn index<'a>(
    what: &str,
    names: impl Iterator<Item = &'a Name> + Clone,
) -> Result<HashMap<&'a str, usize>> {
    let mut positions = HashMap::new();
    for (position, name) in names.clone().enumerate() {
        if let Some(first) = positions
            .insert(name.text.as_str(), position)
            .and_then(|first| names.clone().nth(first))
        {
            let error =
                name.at.error(format_args!("there is already a {what} named `{}`", name.text));
            return Err(error.help(format!(
                "the first is at {}:{}",
                first.at.file(),
                first.at.line()
            )));
        }
    }
    Ok(positions)
}

impl<'a> Planner<'a> {
    fn add(&mut self, step: Step) -> Result {
        for output in &step.outputs {
            if let Some(other) =
                self.plan.producers.insert(output.to_string(), self.plan.steps.len())
            {
                let other = self.plan.steps.get(other).unwrap_or(&step);
                let message =
                    format!("both `{}` and `{}` would write {output}", other.label, step.label);
                let origin = step.origin.as_ref().or(other.origin.as_ref());
                return Err(origin.map_or_else(
                    || crate::error::Error::usage(&message),
                    |at| at.error(&message),
                ));
            }
        }
        self.plan.steps.push(step);
        Ok(())
    }

    /// A step with one output, labelled by it.
    fn step(
        &self,
        verb: &str,
        action: Action,
        inputs: Vec<Utf8PathBuf>,
        output: &Utf8Path,
        origin: Option<&Location>,
    ) -> Step {
        let label = format!("{verb} {}", self.shorten(output));
        Step {
            label,
            action,
            inputs,
            after: Vec::new(),
            outputs: vec![output.into()],
            origin: origin.cloned(),
        }
    }

    fn write(&mut self, path: &Utf8Path, text: String, origin: Option<&Location>) -> Result {
        self.add(self.step("write", Action::Write(text), Vec::new(), path, origin))
    }

    fn shorten<'p>(&self, path: &'p Utf8Path) -> &'p str {
        let below = |base: &Utf8Path| path.as_str().strip_prefix(base.as_str())?.strip_prefix('/');
        below(self.build_dir).or_else(|| below(&self.manifest.directory)).unwrap_or(path.as_str())
    }

    fn goal(&mut self, name: &'a Name, kind: &'static str, files: Vec<Utf8PathBuf>, default: bool) {
        self.named.entry(&name.text).or_default().extend(files.clone());
        self.plan.goals.push(Goal { name: name.text.clone(), kind, files, default });
    }

    fn install(&mut self, installation: &Installation, path: &Utf8Path, content: Content) {
        if installation.install {
            let components = vec![installation.component.clone()];
            self.plan.installed.push(Installed {
                path: self.shorten(path).into(),
                content,
                components,
            });
        }
    }

    fn install_built(&mut self, installation: &Installation, path: &Utf8Path) {
        self.install(installation, path, Content::File(path.into()));
    }

    fn target_index(&self, what: &str, name: &str, at: &Location) -> Result<usize> {
        self.targets.get(name).copied().ok_or_else(|| {
            self.manifest.unknown(what, name, Some(at), self.targets.keys().copied())
        })
    }

    fn kernel_path(&self, name: &str, at: &Location) -> Result<Utf8PathBuf> {
        if !self.kernels.contains_key(name) {
            return Err(self.manifest.unknown(
                "kernel",
                name,
                Some(at),
                self.kernels.keys().copied(),
            ));
        }
        Ok(self.build_dir.join(format!("share/kernels/{name}.spv")))
    }

    fn generated_dir(&self) -> Utf8PathBuf {
        self.build_dir.join("generated")
    }

    fn built_path(&self, built: &Built, at: &Location) -> Result<Utf8PathBuf> {
        let entries = &self.manifest.entries;
        match built {
            Built::Runtime => Ok(self.runtime_artifact().by_name().into()),
            Built::Kernel(name) => self.kernel_path(name, at),
            Built::Target(name) => {
                let artifact =
                    self.artifact(&entries.targets[self.target_index("target", name, at)?])?;
                let artifact = artifact.ok_or_else(|| {
                    at.error(format_args!("`{name}` is an interface library, which has no file"))
                })?;
                Ok(artifact.by_name().into())
            }
            Built::Generated(path) => {
                let generated = entries.generators.iter().flat_map(|generator| &generator.outputs);
                let known =
                    generated.chain(entries.configured.iter().map(|configured| &configured.output));
                if !known.clone().any(|output| output == path) {
                    return Err(self.manifest.unknown(
                        "generated file",
                        path,
                        Some(at),
                        known.map(|output| output.as_str()),
                    ));
                }
                Ok(self.generated_dir().join(path))
            }
        }
    }

    /// Puts paths in place of built files, and adds those to `needs`. Devices stay open.
    fn resolve(&self, template: &Template, needs: &mut Vec<Utf8PathBuf>) -> Result<Template> {
        let mut resolved = Template { parts: Vec::new(), at: template.at.clone() };
        for part in &template.parts {
            resolved.push(match part {
                Part::File(built) => {
                    let path = self.built_path(built, &template.at)?;
                    needs.push(path.clone());
                    Part::Text(path.into_string())
                }
                other => other.clone(),
            });
        }
        Ok(resolved)
    }

    fn expand(&self, template: &Template, needs: &mut Vec<Utf8PathBuf>) -> Result<String> {
        if let Some(text) = template.literal() {
            return Ok(text.into());
        }
        let text = self.resolve(template, needs)?.literal().map(Into::into);
        text.ok_or_else(|| template.at.error("only a check has a device"))
    }

    fn expand_all(
        &self,
        templates: &[Template],
        needs: &mut Vec<Utf8PathBuf>,
    ) -> Result<Vec<String>> {
        templates.iter().map(|template| self.expand(template, needs)).collect()
    }

    fn path_of(&self, template: &Template) -> Result<Utf8PathBuf> {
        self.expand(template, &mut Vec::new()).map(Into::into)
    }

    fn files_named(&self, names: &[Name]) -> Result<Vec<Utf8PathBuf>> {
        let files_of = |name: &Name| {
            let unknown = || {
                self.manifest.unknown(
                    "target",
                    &name.text,
                    Some(&name.at),
                    self.named.keys().copied(),
                )
            };
            self.named.get(name.text.as_str()).cloned().ok_or_else(unknown)
        };
        Ok(names.iter().map(files_of).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The first word of a command: an executable target, a path, or a name to look up on `PATH`.
    /// Also gives the target's position, if it is one.
    fn program(&self, word: &Template) -> (Template, Option<usize>) {
        let name = match word.parts.as_slice() {
            [Part::Text(name)] => Some(name),
            [Part::Text(before), Part::File(Built::Target(name)), Part::Text(after)]
                if before.is_empty() && after.is_empty() =>
            {
                Some(name)
            }
            _ => None,
        };
        let is_program = |index: &usize| {
            self.manifest.entries.targets[*index].kind == crate::manifest::TargetKind::Executable
        };
        match name.and_then(|name| {
            Some((name, self.targets.get(name.as_str()).copied().filter(is_program)?))
        }) {
            Some((name, index)) => (
                Template {
                    parts: vec![Part::File(Built::Target(name.clone()))],
                    at: word.at.clone(),
                },
                Some(index),
            ),
            None if word.literal().is_some_and(|text| text.contains(['/', '\\'])) => {
                (word.clone().into_path(), None)
            }
            None => (word.clone(), None),
        }
    }
}
