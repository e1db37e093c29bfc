//! Turns a manifest into a *plan*: the build steps, with their command lines, inputs and outputs.
//! This reads no file and starts no process, so any platform's plan can be made, shown and tested
//! on any other.

mod artifact;
mod cargo;
mod checks;
mod compile;
mod compile_commands;
mod dependencies;
mod groups;
mod language;
mod libraries;
mod link;
mod msvc;
mod objects;
mod package;
mod placeholders;
mod products;
mod runtime;
mod sanitizers;
mod step;
mod targets;

pub use checks::PlannedCheck;
pub use groups::Group;
pub use language::Language;
pub use runtime::Registration;
pub use sanitizers::sanitizers;
pub use step::{Action, CargoBuild, Content, Goal, Installed, Invocation, ResponseFile, Step};

use crate::error::Result;
use crate::files;
use crate::host::{Module, Os, Toolchain, pkg_config::Modules};
use crate::manifest::{Cl, Installation, Location, Manifest, Name, error_at};
use crate::runtime::Store;
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

/// cacl's own directory in the build directory, for objects, logs and the journal.
pub const PRIVATE_DIR: &str = ".cacl";
/// Below `PRIVATE_DIR`, holds what `install` links in another mode than `build` does.
pub const STAGING_DIR: &str = "for-install";
/// When steps wait for more files than this, one phony step waits for the files, and they wait for
/// that.
const MANY_FILES: usize = 16;

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The step that writes each file, by [`files::key`].
    producers: FxHashMap<String, usize>,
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
    /// The programs that are linked to the runtime, and so see no other driver, by their paths in a
    /// prefix.
    pub tied_programs: FxHashSet<Utf8PathBuf>,
}

impl Plan {
    /// The position of the step that writes a file.
    pub fn producer(&self, path: impl AsRef<str>) -> Option<usize> {
        self.producers.get(&*files::key(path.as_ref())).copied()
    }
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
    /// The root build directory, and a path to it that `dlopen` takes as it is.
    pub loadable_dir: (&'a Utf8Path, &'a Utf8Path),
}

struct Planner<'a> {
    inputs: Inputs<'a>,
    manifest: &'a Manifest,
    toolchain: &'a Toolchain,
    build_dir: &'a Utf8Path,
    private_dir: Utf8PathBuf,
    cargo_dir: Utf8PathBuf,
    /// Holds `bin/` and the shared libraries of `lib/`. Most often it is the build directory.
    linked_dir: Utf8PathBuf,
    /// The root manifest's, which name the runtime.
    runtime: &'a Cl,
    is_dependency: bool,
    /// The flags of each dependency, or why it is missing.
    provided: FxHashMap<&'a str, (&'a Name, Result<Module, String>)>,
    /// The outputs of generators and configured files, as they are written.
    generated: FxHashSet<&'a Utf8Path>,
    /// What every compilation waits for.
    configured: Vec<Utf8PathBuf>,
    modules: &'a Modules,
    targets: FxHashMap<&'a str, usize>,
    kernels: FxHashMap<&'a str, usize>,
    /// The files behind each name that `depends` can give.
    named: FxHashMap<&'a str, Vec<Utf8PathBuf>>,
    /// The same for a step that only waits for them: many files are replaced by one barrier.
    awaited: FxHashMap<&'a str, Vec<Utf8PathBuf>>,
    plan: Plan,
}

pub fn make(inputs: Inputs<'_>) -> Result<Plan> {
    let mut planner = Planner::new(inputs)?;
    planner.plan_runtime(inputs.store)?;
    planner.plan_project_files()?;
    planner.plan_packages()?;
    planner.plan_compile_commands()?;
    planner.plan_checks()?;
    // Listings show the runtime last.
    planner.plan.goals.rotate_left(1);
    Ok(planner.plan)
}

fn index<'a>(
    what: &str,
    names: impl Iterator<Item = &'a Name> + Clone,
) -> Result<FxHashMap<&'a str, usize>> {
    let mut positions = FxHashMap::default();
    for (position, name) in names.clone().enumerate() {
        if let Some(first) = positions
            .insert(name.text.as_str(), position)
            .and_then(|first| names.clone().nth(first))
        {
            let error =
                name.at.error(format_args!("there is already a {what} named `{}`", name.text));
            let (file, line) = (first.at.file(), first.at.line());
            return Err(error.help(
                match file == name.at.file() && first.at.span == name.at.span {
                    true => "each member of `for-each` needs a name of its own, which \
                         {each:identifier} makes from a whole path"
                        .into(),
                    false => format!("the first is at {file}:{line}"),
                },
            ));
        }
    }
    Ok(positions)
}

impl<'a> Planner<'a> {
    fn new(inputs: Inputs<'a>) -> Result<Self> {
        let Inputs { manifest, toolchain, build_dir, top_dir, modules, .. } = inputs;
        let (entries, private_dir) = (&manifest.entries, build_dir.join(PRIVATE_DIR));
        let generated = entries.generators.iter().flat_map(|generator| &generator.outputs);
        let generated = generated.chain(entries.configured.iter().map(|file| &file.output));
        Ok(Planner {
            inputs,
            manifest,
            toolchain,
            build_dir,
            cargo_dir: top_dir.join(PRIVATE_DIR).join("cargo"),
            linked_dir: match manifest.is_linked_for_install {
                true => private_dir.join(STAGING_DIR),
                false => build_dir.into(),
            },
            private_dir,
            runtime: &manifest.cl,
            is_dependency: false,
            provided: FxHashMap::default(),
            generated: generated.map(Utf8PathBuf::as_path).collect(),
            configured: Vec::new(),
            modules,
            targets: index("target", entries.targets.iter().map(|target| &target.name))?,
            kernels: index("kernel", entries.kernels.iter().map(|kernel| &kernel.name))?,
            named: FxHashMap::default(),
            awaited: FxHashMap::default(),
            plan: Plan::default(),
        })
    }

    /// All that a manifest builds, whether it is the root or a dependency.
    fn plan_project_files(&mut self) -> Result {
        self.name_goals()?;
        self.gather_named()?;
        self.plan_dependencies()?;
        self.plan_products()?;
        self.plan_targets()
    }

    fn add(&mut self, step: Step) -> Result {
        for output in &step.outputs {
            if let Some(other) = self
                .plan
                .producers
                .insert(files::key(output.as_str()).into(), self.plan.steps.len())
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
            response_file: None,
        }
    }

    /// `kept` words of `argv` must stay on the command line.
    fn response_file(&self, argv: &[String], kept: usize) -> Option<ResponseFile> {
        let platform = &self.toolchain.platform;
        // Windows allows 32,767 characters. Linux allows more, but shares it with the environment.
        let limit = if platform.os == Os::Windows { 30_000 } else { 100_000 };
        let is_long = argv.iter().map(|word| word.len() + 3).sum::<usize>() > limit;
        is_long.then_some(ResponseFile { kept, is_msvc: platform.is_msvc() })
    }

    /// What to wait for in place of `files`, so that many steps waiting for many files stay cheap.
    fn barrier(&mut self, name: &str, files: Vec<Utf8PathBuf>) -> Result<Vec<Utf8PathBuf>> {
        if files.len() <= MANY_FILES {
            return Ok(files);
        }
        let path = self.private_dir.join("ready").join(crate::text::file_name_for(name));
        let step = self.step("", Action::Write(String::new()), Vec::new(), &path, None);
        self.add(Step { label: format!("gather {name}"), after: files, ..step })?;
        Ok(vec![path])
    }

    fn write(&mut self, path: &Utf8Path, text: String, origin: Option<&Location>) -> Result {
        self.add(self.step("write", Action::Write(text), Vec::new(), path, origin))
    }

    fn shorten<'p>(&self, path: &'p Utf8Path) -> &'p str {
        let below = |base: &Utf8Path| files::part_below(path.as_str(), base.as_str());
        let bases = [&self.linked_dir, self.build_dir, &self.manifest.directory];
        // A dependency's own directory lies in `linked_dir`.
        let mut bases = self.is_dependency.then_some(self.build_dir).into_iter().chain(bases);
        bases.find_map(below).unwrap_or(path.as_str())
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
        let unknown =
            || self.manifest.unknown("kernel", name, Some(at), self.kernels.keys().copied());
        let kernel = &self.manifest.entries.kernels[*self.kernels.get(name).ok_or_else(unknown)?];
        Ok(self.build_dir.join("share/kernels").join(&kernel.file_name))
    }

    fn generated_dir(&self) -> Utf8PathBuf {
        self.build_dir.join("generated")
    }

    fn gather_named(&mut self) -> Result {
        let mut named = Vec::from_iter(self.named.clone());
        named.sort_unstable_by_key(|(name, _)| *name);
        for (name, files) in named {
            let awaited = self.barrier(&format!("the files of {name}"), files)?;
            self.awaited.insert(name, awaited);
        }
        Ok(())
    }

    fn files_named(&self, names: &[Name]) -> Result<Vec<Utf8PathBuf>> {
        self.look_up(&self.named, names)
    }

    /// What to wait for so that these entries are built first.
    fn awaited(&self, names: &[Name]) -> Result<Vec<Utf8PathBuf>> {
        self.look_up(&self.awaited, names)
    }

    fn look_up(
        &self,
        files: &FxHashMap<&str, Vec<Utf8PathBuf>>,
        names: &[Name],
    ) -> Result<Vec<Utf8PathBuf>> {
        let files_of = |name: &Name| {
            let unknown = || {
                self.manifest.unknown(
                    "target",
                    &name.text,
                    Some(&name.at),
                    self.named.keys().copied(),
                )
            };
            files.get(name.text.as_str()).cloned().ok_or_else(unknown)
        };
        Ok(names.iter().map(files_of).collect::<Result<Vec<_>>>()?.concat())
    }
}
