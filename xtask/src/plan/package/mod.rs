//! The pkg-config files and CMake packages through which other build systems use the runtime and
//! the project's installed libraries. They find the libraries relative to themselves, so a prefix
//! can be moved.

mod cmake;
mod pkg_config;

use super::artifact::Artifact;
use super::libraries::Libraries;
use super::{Content, Installed, Planner};
use crate::error::Result;
use crate::manifest::{Installation, LinkMode, Provision, Target, TargetKind, Usage};
use crate::resolve::CmakePackage;
use crate::{runtime, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeSet, HashSet};

/// An installed library, as its users see it. Paths are relative to the prefix.
#[derive(Default)]
struct Export {
    name: String,
    description: String,
    /// None for a library of headers.
    file: Option<Utf8PathBuf>,
    is_shared: bool,
    import_library: Option<Utf8PathBuf>,
    has_cxx: bool,
    includes: Vec<Utf8PathBuf>,
    flags: Vec<String>,
    c_flags: Vec<String>,
    cxx_flags: Vec<String>,
    /// Each with whether its headers are needed too.
    needs: Vec<(Need, bool)>,
}

enum Need {
    /// Another library of the same package.
    Sibling(String),
    File(Utf8PathBuf),
    Words(Vec<String>),
    PkgConfig(String),
    /// With its link flags on this machine.
    Cmake(CmakePackage, Vec<String>),
    Loader,
}

/// What the prefix has, by path.
struct Shipped {
    /// Those with headers in them.
    directories: HashSet<Utf8PathBuf>,
    archives: HashSet<Utf8PathBuf>,
}

fn is_exported(target: &Target) -> bool {
    matches!(target.kind, TargetKind::Static | TargetKind::Shared | TargetKind::Interface)
        && target.imported.is_none()
        && target.settings.installation.install
}

impl<'a> Planner<'a> {
    fn export_of(&self, name: &str, artifact: Option<&Artifact>) -> Export {
        let below = |path: &Utf8Path| Utf8PathBuf::from(self.shorten(path));
        Export {
            name: name.into(),
            file: artifact.map(|artifact| below(&artifact.file)),
            is_shared: artifact.is_some_and(|artifact| !artifact.soname.is_empty()),
            import_library: artifact.and_then(|it| it.import_library.as_deref()).map(below),
            ..Export::default()
        }
    }

    /// Plans a file that is installed at `path` but is no part of the build directory.
    fn install_text(&mut self, path: String, text: String, components: Vec<String>) -> Result {
        let file = self.private_dir.join("packages").join(&path);
        self.write(&file, text, None)?;
        self.plan.installed.push(Installed {
            path: path.into(),
            content: Content::File(file),
            components,
        });
        Ok(())
    }

    /// The build directory has the runtime's package too, as it is a prefix of the runtime.
    pub(super) fn plan_runtime_package(
        &mut self,
        shared: &Artifact,
        archive: &Utf8Path,
        installation: &Installation,
    ) -> Result {
        let (cl, platform) = (&self.manifest.cl, &self.toolchain.platform);
        let (name, version) = (&cl.runtime_name, &cl.runtime_version);
        let namespace = text::c_identifier(name);
        let target_version = Some(cl.target_version).filter(|version| *version != 0).unwrap_or(300);
        let flags = vec![format!("-DCL_TARGET_OPENCL_VERSION={target_version}")];
        let system = || vec![(Need::Words(runtime::system_libraries(platform)), false)];
        let description = "cacl's OpenCL runtime, which interprets SPIR-V on the CPU".into();
        let exports = [
            Export {
                flags: flags.clone(),
                description,
                ..self.export_of(&namespace, Some(shared))
            },
            Export {
                flags,
                needs: system(),
                ..self.export_of("static", Some(&Artifact::plain(archive.into())))
            },
        ];
        let private = runtime::system_libraries(platform).join(" ");
        let module = |prefix: &Utf8Path| {
            let text = pkg_config::module(&exports[0], version, name, prefix, platform);
            format!("{text}Libs.private: {private}\n")
        };
        let path = format!("lib/pkgconfig/{name}.pc");
        self.write(&self.linked_dir.join(&path), module(&self.linked_dir), None)?;
        self.install_text(
            path,
            module(&self.manifest.install_prefix),
            vec![installation.component.clone()],
        )?;
        for (file, text) in cmake::files(name, &namespace, version, &exports) {
            let path = self.linked_dir.join(file);
            self.write(&path, text, None)?;
            self.install_built(installation, &path);
        }
        Ok(())
    }

    pub(super) fn plan_packages(&mut self) -> Result {
        let (manifest, libraries) = (self.manifest, self.libraries()?);
        let exported =
            manifest.entries.targets.iter().enumerate().filter(|(_, it)| is_exported(it));
        let (mut exports, mut modules, mut components) = (Vec::new(), Vec::new(), BTreeSet::new());
        let headers = self.plan.installed.iter().filter(|it| it.path.starts_with("include"));
        let directories =
            headers.flat_map(|it| it.path.ancestors().skip(1)).map(Into::into).collect();
        let mut shipped = Shipped { directories, archives: HashSet::new() };
        for (index, target) in exported {
            let export = self.export(target, &libraries, index, &mut shipped)?;
            let (component, platform) =
                (&target.settings.installation.component, &self.toolchain.platform);
            let version = target.version.as_ref().unwrap_or(&manifest.version);
            let text = pkg_config::module(
                &export,
                version,
                &target.output_name,
                &manifest.install_prefix,
                platform,
            );
            modules.push((
                format!("lib/pkgconfig/{}.pc", target.name.text),
                text,
                vec![component.clone()],
            ));
            components.insert(component.clone());
            exports.push(export);
        }
        // A project may ship files of its own under these names.
        let taken: HashSet<_> = self.plan.installed.iter().map(|it| it.path.to_string()).collect();
        let package = cmake::files(&manifest.name, &manifest.name, &manifest.version, &exports);
        if !exports.is_empty() && !package.iter().any(|(path, _)| taken.contains(path)) {
            let components = Vec::from_iter(components);
            modules.extend(package.map(|(path, text)| (path, text, components.clone())));
        }
        modules.retain(|(path, ..)| !taken.contains(path));
        modules
            .into_iter()
            .try_for_each(|(path, text, components)| self.install_text(path, text, components))
    }

    fn export(
        &mut self,
        target: &'a Target,
        libraries: &Libraries<'a>,
        index: usize,
        shipped: &mut Shipped,
    ) -> Result<Export> {
        let mut export = self.export_of(&target.name.text, self.artifact(target)?.as_ref());
        export.description = format!("The library {} of {}", target.name.text, self.manifest.name);
        export.includes = vec!["include".into()];
        export.includes.extend(
            (target.headers_dir != "").then(|| Utf8Path::new("include").join(&target.headers_dir)),
        );
        // CMake refuses an include directory that does not exist.
        export.includes.retain(|path| shipped.directories.contains(path));

        // Libraries that are not exported themselves pass their needs on through this one.
        let linked = libraries.behind(index, is_exported);
        let mut mode = self.link_mode(target);
        for (library, is_public) in [(target, true)].into_iter().chain(linked) {
            let is_own = std::ptr::eq(library, target);
            if !is_own && is_exported(library) {
                export.needs.push((Need::Sibling(library.name.key()), is_public));
                continue;
            }
            if let Some(artifact) = self.artifact(library)?.filter(|_| !is_own) {
                export.needs.push((self.bundle(artifact.for_linker(), target, shipped), false));
            }
            mode = mode.or(self.link_mode(library));
            export.has_cxx |= library.kind != TargetKind::Shared && self.uses_cxx(library);
            self.add_usage(&mut export, &library.public, is_public, target, shipped)?;
            if library.kind != TargetKind::Shared {
                self.add_usage(&mut export, &library.settings.private, false, target, shipped)?;
            }
        }
        if let Some(mode) = mode {
            let cl = &self.manifest.cl;
            let mut defines = self.expand_all(&cl.defines, &mut Vec::new())?;
            let has_version =
                export.flags.iter().any(|it| it.starts_with("-DCL_TARGET_OPENCL_VERSION="));
            defines.extend(
                (cl.target_version != 0 && !has_version)
                    .then(|| format!("CL_TARGET_OPENCL_VERSION={}", cl.target_version)),
            );
            export.flags.extend(defines.iter().map(|define| format!("-D{define}")));
            let file = |path: &Utf8Path| (Need::File(self.shorten(path).into()), true);
            let system = (Need::Words(runtime::system_libraries(&self.toolchain.platform)), true);
            export.needs.extend(match mode {
                LinkMode::Loader => vec![(Need::Loader, true)],
                LinkMode::Direct => vec![file(self.runtime_artifact().for_linker())],
                LinkMode::Static => vec![file(&self.runtime_archive()), system],
            });
        }
        Ok(export)
    }

    /// An archive that an installed library cannot be linked without is installed with it.
    fn bundle(&mut self, file: &Utf8Path, user: &Target, shipped: &mut Shipped) -> Need {
        let name = file.file_name().unwrap_or_default();
        if !file.starts_with(self.build_dir) {
            return Need::Words(vec![file.to_string()]);
        }
        if !matches!(file.extension(), Some("a" | "lib" | "o" | "obj")) {
            let copies =
                self.plan.steps.iter().filter(|step| matches!(step.action, super::Action::Copy));
            let stem = |path: &Utf8Path| {
                path.file_name().and_then(|it| it.split(".so").next()).map(str::to_owned)
            };
            let copy = copies.map(|step| &step.outputs[0]).find(|copy| stem(copy) == stem(file));
            return Need::File(
                Utf8Path::new("lib").join(copy.and_then(|it| it.file_name()).unwrap_or(name)),
            );
        }
        let path = Utf8Path::new("lib").join(&self.manifest.name).join(name);
        if shipped.archives.insert(path.clone()) {
            self.install(
                &user.settings.installation,
                &self.build_dir.join(&path),
                Content::File(file.into()),
            );
        }
        Need::File(path)
    }

    fn add_usage(
        &mut self,
        export: &mut Export,
        usage: &Usage,
        is_public: bool,
        user: &Target,
        shipped: &mut Shipped,
    ) -> Result {
        let needs = &mut Vec::new();
        if is_public {
            export.flags.extend(self.defines_of(usage, needs)?.iter().map(|it| format!("-D{it}")));
            export.flags.extend(self.expand_all(&usage.flags, needs)?);
            export.c_flags.extend(self.expand_all(&usage.c_flags, needs)?);
            export.cxx_flags.extend(self.expand_all(&usage.cxx_flags, needs)?);
        }
        let system = usage
            .system_libraries
            .iter()
            .map(|it| self.toolchain.platform.system_library(&it.text));
        let words = self.expand_all(&usage.link_flags, needs)?.into_iter().chain(system).collect();
        export.needs.push((Need::Words(words), is_public));
        export
            .needs
            .extend(usage.pkg_config.iter().map(|name| (Need::PkgConfig(name.key()), is_public)));
        let mut dependencies = self.manifest.entries.dependencies.iter();
        let Some(dependency) =
            dependencies.find(|it| Some(&it.name.text) == usage.dependency.as_ref())
        else {
            return Ok(());
        };
        let module = self.modules_of(usage).next().cloned().unwrap_or_default();
        export.has_cxx |= module.has_cxx;
        let is_package = matches!(dependency.provision, Provision::Package(_));
        // A source tree's headers are not installed, so its directories mean nothing to users.
        let applies = |flag: &&String| {
            is_public && (is_package || !flag.starts_with("-I") && !flag.starts_with("-isystem"))
        };
        export.flags.extend(module.compile.iter().filter(applies).cloned());
        match &dependency.provision {
            Provision::Package(found) => {
                let package = found.cmake.clone().filter(|package| !package.targets.is_empty());
                export.needs.push((
                    match (found.pkg_config.clone(), package) {
                        (Some(name), _) => Need::PkgConfig(name),
                        (None, Some(package)) => Need::Cmake(package, module.link),
                        (None, None) => Need::Words(module.link),
                    },
                    is_public,
                ));
            }
            _ => {
                for word in module.link {
                    let is_file = Utf8Path::new(&word).starts_with(self.build_dir);
                    let need = if is_file {
                        self.bundle(word.as_ref(), user, shipped)
                    } else {
                        Need::Words(vec![word])
                    };
                    export.needs.push((need, is_public));
                }
            }
        }
        Ok(())
    }
}
