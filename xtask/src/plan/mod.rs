//! Turns a manifest into steps. This reads no file and starts no process, so any platform's plan
//! can be made, shown and tested on any other.

mod artifact;
mod cargo;
mod checks;
mod compile;
mod compile_commands;
mod consumers;
mod groups;
mod language;
mod link;
mod placeholders;
mod products;
mod runtime;
mod sanitizers;
mod step;
mod targets;

pub use checks::PlannedCheck;
pub use groups::Group;
pub use language::Language;
pub use runtime::registration;
pub use sanitizers::sanitizers;
pub use step::{Action, CargoBuild, Content, Goal, Installed, Invocation, Step};

use crate::error::Result;
use crate::host::{Toolchain, pkg_config::Modules};
use crate::manifest::{Installation, Location, Manifest, Name, error_at};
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
                return Err(error_at(step.origin.as_ref().or(other.origin.as_ref()), message));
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
}
