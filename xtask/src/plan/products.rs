//! A project's goals, which are the names that `build` accepts, and the steps for kernels, generated
//! files, data and `.icd` files.

use super::{Action, Goal, Invocation, Planner, Step};
use crate::error::Result;
use crate::manifest::{
    Configure, Data, Generate, Kernel, KernelLanguage, Name, TargetKind, Template,
};
use crate::text;
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

impl Planner<'_> {
    /// Comes before any step, so that entries can name each other in any order.
    pub(super) fn name_goals(&mut self) -> Result {
        let entries = &self.manifest.entries;
        for target in &entries.targets {
            let kind = if target.kind == TargetKind::Executable { "executable" } else { "library" };
            let kind = if target.public.dependency.is_some() { "dependency" } else { kind };
            let files = match target.kind {
                TargetKind::Object => self.objects_of(target)?,
                _ => Vec::from_iter(self.artifact(target)?.map(|it| it.by_name().into())),
            };
            self.goal(&target.name, kind, files, target.default);
        }
        for Kernel { name, .. } in &entries.kernels {
            self.goal(name, "kernel", vec![self.kernel_path(&name.text, &name.at)?], true);
        }
        for icd in &entries.icds {
            self.goal(&icd.name, "icd", vec![self.registration_path(&icd.name.text)], true);
        }
        for generator in &entries.generators {
            self.goal(&generator.name, "generate", self.generated_by(generator), true);
        }
        for configured in &entries.configured {
            let files = vec![self.generated_dir().join(&configured.output)];
            self.plan.goals.push(Goal {
                name: self.shorten(&configured.output).into(),
                kind: "configure",
                files,
                default: true,
            });
        }
        for data in &entries.data {
            self.goal(
                &data.name,
                "copy",
                self.copies(data)?.into_iter().map(|(_, to)| to).collect(),
                true,
            );
        }
        let goals =
            self.plan.goals.iter().map(|goal| ((goal.kind, goal.name.as_str()), &goal.files));
        let goals: FxHashMap<_, _> = goals.collect();
        let mut families = Vec::new();
        for family in &entries.families {
            let members =
                family.members.iter().filter_map(|name| goals.get(&(family.kind, name.as_str())));
            families.push((&family.name, members.copied().flatten().cloned().collect()));
        }
        families.into_iter().for_each(|(name, files)| self.goal(name, "for-each", files, false));
        Ok(())
    }

    pub(super) fn plan_products(&mut self) -> Result {
        let entries = &self.manifest.entries;
        self.configured =
            self.barrier("the configured files", self.plain_configured_files().collect())?;
        entries.kernels.iter().try_for_each(|kernel| self.plan_kernel(kernel))?;
        entries.configured.iter().try_for_each(|configured| self.plan_configured(configured))?;
        entries.generators.iter().try_for_each(|generator| self.plan_generator(generator))?;
        let directories = entries.generators.iter().flat_map(|generator| &generator.directories);
        let directories: FxHashSet<_> =
            directories.map(|path| self.generated_dir().join(path)).collect();
        for data in &entries.data {
            for (from, to) in self.copies(data)? {
                let merged = self.plan.producer(&to).map(|index| &mut self.plan.steps[index]);
                let is_directory = |path: &Utf8PathBuf| directories.contains(path);
                if let Some(step) = merged.filter(|step| {
                    is_directory(&from)
                        && matches!(step.action, Action::Copy)
                        && is_directory(&step.inputs[0])
                }) {
                    // Generated directories of one name are copied into one.
                    step.inputs.push(from);
                    continue;
                }
                // A file that is generated in place only needs installing.
                if from != to {
                    self.add(self.step(
                        "copy",
                        Action::Copy.executable_if(data.is_executable),
                        vec![from],
                        &to,
                        Some(&data.name.at),
                    ))?;
                }
                self.install_built(&data.installation, &to);
            }
        }
        for icd in &entries.icds {
            let library = self.driver(&icd.library)?;
            // An installed `.icd` must not name a library that is not installed.
            let target = &entries.targets[self.targets[icd.library.text.as_str()]];
            let mut installation = icd.installation.clone();
            installation.install &= target.settings.installation.install;
            self.register(&icd.name.text, &library, &installation, Some(&icd.name.at))?;
        }
        Ok(())
    }

    /// The file of a shared library that is an OpenCL driver.
    pub(super) fn driver(&self, name: &Name) -> Result<Utf8PathBuf> {
        let target =
            &self.manifest.entries.targets[self.target_index("library", &name.text, &name.at)?];
        match self.artifact(target)? {
            Some(artifact) if target.kind == TargetKind::Shared => Ok(artifact.by_name().into()),
            _ => Err(name.at.error(format_args!(
                "a loader can only load a shared library, which `{}` is not",
                name.text
            ))),
        }
    }

    pub(super) fn embedded_header(&self, kernel: &str) -> Utf8PathBuf {
        self.private_dir.join(format!("embed/{kernel}.spv.h"))
    }

    fn plan_kernel(&mut self, kernel: &Kernel) -> Result {
        let Kernel { name, .. } = kernel;
        let (source, module) =
            (self.path_of(&kernel.source)?, self.kernel_path(&name.text, &name.at)?);
        let mut after = self.awaited(&kernel.depends)?;
        let mut options = self.expand_all(&kernel.options, &mut after)?;
        let by_extension =
            KernelLanguage::CHOICES.iter().find(|(name, _)| source.extension() == Some(name));
        let language =
            kernel.language.or(by_extension.map(|(_, language)| *language)).ok_or_else(|| {
                let error =
                    kernel.source.at.error("a kernel's source is a .cl, .spvasm or .spv file");
                error.help(
                    "for another extension, set `language` to \"cl\", \"spvasm\" or \"spv\""
                        .to_owned(),
                )
            })?;
        let is_source = language == KernelLanguage::OpenClC;
        if !is_source && !options.is_empty() {
            return Err(kernel.options[0].at.error("only a .cl source takes options"));
        }
        if let Err(invalid) = cacl_clc::Options::from_words(&options, cacl_clc::Stage::Compile) {
            let culprit = options.iter().position(|option| invalid.0.contains(option.as_str()));
            return Err(culprit.map_or(&name.at, |index| &kernel.options[index].at).error(invalid));
        }
        if is_source {
            options.extend_from_slice(&self.toolchain.kernel_options);
            options.extend(self.toolchain.describes_modules.then(|| "-g".into()));
        }
        if is_source && self.manifest.entries.generates_files() {
            options.push(format!("-I{}", self.generated_dir()));
            after.extend_from_slice(&self.configured);
        }
        let action = Action::Kernel { language, options, directory: name.at.directory().into() };
        let label = format!("kernel {}", self.shorten(&source));
        self.add(Step {
            label,
            after,
            ..self.step("", action, vec![source.clone()], &module, Some(&name.at))
        })?;
        self.install_built(&kernel.installation, &module);

        let inputs = [module].into_iter().chain(is_source.then_some(source)).collect();
        let action = Action::Embed { identifier: text::c_identifier(&name.text) };
        self.add(self.step(
            "embed",
            action,
            inputs,
            &self.embedded_header(&name.text),
            Some(&name.at),
        ))
    }

    /// Those that wait for nothing else, so that any compilation can wait for them.
    pub(super) fn plain_configured_files(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let is_source = |file: &Template| {
            file.literal().map(Utf8Path::new).is_some_and(|path| {
                !path.starts_with(self.build_dir) && !self.generated.contains(path)
            })
        };
        let configured = self.manifest.entries.configured.iter();
        configured
            .filter(move |configured| {
                (configured.is_inline || is_source(&configured.input))
                    && configured.file_values.iter().all(|(_, file)| is_source(file))
            })
            .map(|configured| self.generated_dir().join(&configured.output))
    }

    fn plan_configured(&mut self, configured: &Configure) -> Result {
        let manifest = self.manifest;
        let (output, at) = (self.generated_dir().join(&configured.output), &configured.input.at);
        if configured.is_inline {
            let action = Action::Write(self.expand(&configured.input, &mut Vec::new())?);
            let action = action.executable_if(configured.is_executable);
            return self.add(self.step("write", action, Vec::new(), &output, Some(at)));
        }
        let mut values = vec![
            ("PROJECT_NAME".to_owned(), manifest.name.clone()),
            ("PROJECT_VERSION".to_owned(), manifest.version.clone()),
        ];
        let numbers = manifest.version.split(['.', '-', '+']).chain(std::iter::repeat("0"));
        values.extend(
            ["MAJOR", "MINOR", "PATCH"]
                .iter()
                .zip(numbers)
                .map(|(part, number)| (format!("PROJECT_VERSION_{part}"), number.into())),
        );
        values.extend(crate::manifest::install_dirs(&manifest.install_prefix, &manifest.name));
        values.extend(
            manifest.options.0.iter().map(|(name, setting)| (name.clone(), setting.value.clone())),
        );
        // Only the path of a built file goes in, and that file may well include this header.
        for (name, value) in &configured.values {
            values.push((name.clone(), self.expand(value, &mut Vec::new())?));
        }
        let (mut inputs, mut file_values) = (vec![self.path_of(&configured.input)?], Vec::new());
        for (name, file) in &configured.file_values {
            inputs.push(self.path_of(file)?);
            file_values.push(name.clone());
        }
        let action =
            Action::Configure { values, file_values }.executable_if(configured.is_executable);
        self.add(self.step("configure", action, inputs, &output, Some(at)))
    }

    fn generated_by(&self, generator: &Generate) -> Vec<Utf8PathBuf> {
        generator.outputs.iter().map(|output| self.generated_dir().join(output)).collect()
    }

    fn plan_generator(&mut self, generator: &Generate) -> Result {
        let (outputs, mut inputs) =
            (self.generated_by(generator), self.files_named(&generator.depends)?);
        let (program, target) = self.program(&generator.command[0]);
        let is_built =
            target.is_some_and(|index| self.manifest.entries.targets[index].imported.is_none());
        let mut argv = if is_built { self.toolchain.emulator.clone() } else { Vec::new() };
        argv.push(self.expand(&program, &mut inputs)?);
        inputs.extend(
            program.literal().filter(|it| crate::files::has_separator(it)).map(Utf8PathBuf::from),
        );
        argv.extend(self.expand_all(&generator.command[1..], &mut inputs)?);
        for input in &generator.inputs {
            inputs.push(self.path_of(input)?);
        }
        let mut env: Vec<_> = generator
            .env
            .iter()
            .map(|(name, value)| Ok((name.clone(), self.expand(value, &mut inputs)?)))
            .collect::<Result<_>>()?;
        if is_built {
            env.splice(0..0, self.toolchain.dll_path(&self.linked_dir.join("bin")));
        }
        let own: FxHashSet<_> = outputs.iter().collect();
        inputs.retain(|input| !own.contains(input));
        let stdout = generator.stdout.as_ref().map(|path| self.generated_dir().join(path));
        let directory =
            generator.working_dir.as_ref().map(|path| self.path_of(path)).transpose()?;
        let directories = generator.directories.iter().map(|path| self.generated_dir().join(path));
        self.add(Step {
            label: format!("generate {}", generator.name.text),
            action: Action::Run(Invocation {
                argv,
                directory: directory.or_else(|| Some(generator.name.at.directory().into())),
                directories: directories.collect(),
                sources: outputs
                    .iter()
                    .filter(|it| !it.starts_with(self.build_dir))
                    .cloned()
                    .collect(),
                runs_jobs: true,
                env,
                stdout,
                depfile: generator.depfile.as_ref().map(|path| self.generated_dir().join(path)),
            }),
            inputs,
            after: Vec::new(),
            outputs,
            origin: Some(generator.name.at.clone()),
            response_file: None,
        })
    }

    pub(super) fn copies(&self, data: &Data) -> Result<Vec<(Utf8PathBuf, Utf8PathBuf)>> {
        let pair = |(source, directory): &(_, Utf8PathBuf)| {
            let from = self.path_of(source)?;
            let name =
                data.output_name.as_ref().map(|name| name.text.as_str()).or(from.file_name());
            let to = self.build_dir.join(directory).join(name.unwrap_or_default());
            Ok((from, to))
        };
        data.files.iter().map(pair).collect()
    }
}
