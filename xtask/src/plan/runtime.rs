//! The steps that put the runtime into a build directory, and register drivers with loaders.

use super::artifact::Artifact;
use super::{Action, Content, Goal, Planner, Step};
use crate::error::Result;
use crate::host::Os;
use crate::manifest::{Installation, Location};
use crate::runtime::{self, Store};
use crate::text::{self, words};
use camino::{Utf8Path, Utf8PathBuf};

/// What tells a loader of the driver at an absolute path: an `.icd` file's one line or, on Windows,
/// an entry to import into the registry.
#[derive(Hash)]
pub struct Registration {
    pub text: String,
    is_utf16: bool,
}

impl Registration {
    pub fn new(os: Os, library: &Utf8Path) -> Self {
        if os != Os::Windows {
            return Registration { text: format!("{library}\n"), is_utf16: false };
        }
        let path = library.as_str().replace(['/', '\\'], r"\\").replace('"', "\\\"");
        let key = r"[HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Vendors]";
        let text = format!(
            "Windows Registry Editor Version 5.00\r\n\r\n{key}\r\n\"{path}\"=dword:00000000\r\n"
        );
        Registration { is_utf16: !text.is_ascii(), text }
    }

    pub fn bytes(&self) -> Vec<u8> {
        if self.is_utf16 { text::utf16(&self.text) } else { self.text.clone().into() }
    }
}

impl Planner<'_> {
    pub(super) fn runtime_artifact(&self) -> Artifact {
        self.shared_artifact(&self.runtime.runtime_name, Some(&self.runtime.runtime_version), None)
    }

    pub(super) fn runtime_archive(&self) -> Utf8PathBuf {
        let platform = &self.toolchain.platform;
        // With MSVC the import library has the plain name.
        let name =
            self.runtime.runtime_name.clone() + if platform.is_msvc() { "_static" } else { "" };
        self.linked_dir.join("lib").join(platform.static_library(&name))
    }

    /// A path in the build directory, spelled so that the dynamic linker takes it as it is.
    pub(super) fn loadable(&self, path: &Utf8Path) -> Utf8PathBuf {
        let (real, alias) = self.inputs.loadable_dir;
        path.strip_prefix(real).map_or(path.into(), |below| alias.join(below))
    }

    pub(super) fn registration_path(&self, name: &str) -> Utf8PathBuf {
        let extension = if self.toolchain.platform.os == Os::Windows { "reg" } else { "icd" };
        self.linked_dir.join(format!("share/OpenCL/vendors/{name}.{extension}"))
    }

    /// Plans both of a driver's `.icd` files: the build directory's, and the installed one.
    pub(super) fn register(
        &mut self,
        name: &str,
        library: &Utf8Path,
        installation: &Installation,
        origin: Option<&Location>,
    ) -> Result {
        let path = self.registration_path(name);
        let action = Action::Register(Registration::new(
            self.toolchain.platform.os,
            &self.loadable(library),
        ));
        self.add(Step {
            after: vec![library.into()],
            ..self.step("write", action, Vec::new(), &path, origin)
        })?;
        let installed = library.strip_prefix(&self.linked_dir).unwrap_or(library);
        self.install(installation, &path, Content::Registration(installed.into()));
        Ok(())
    }

    pub(super) fn plan_runtime(&mut self, store: &Store) -> Result {
        let (artifact, archive, cl) =
            (self.runtime_artifact(), self.runtime_archive(), &self.manifest.cl);
        let installation = Installation { install: true, component: "runtime".into() };
        self.add(self.step("copy", Action::Copy, vec![store.archive()], &archive, None))?;
        self.install_built(&installation, &archive);
        if [runtime::SONAME, runtime::DLL].contains(&artifact.soname.as_str()) {
            let stored = [store.shared_library(), store.import_library()];
            for (stored, copy) in stored.into_iter().zip(artifact.outputs()) {
                // A program that links to the import library needs the DLL too.
                let after = Vec::from_iter(Some(artifact.file.clone()).filter(|it| *it != copy));
                self.add(Step {
                    after,
                    ..self.step("copy", Action::Copy, vec![stored], &copy, None)
                })?;
            }
        } else {
            let step = self.relink_runtime(&archive, &artifact)?;
            self.add(step)?;
        }
        if let Some((link, directory)) =
            self.borrowed_headers().zip(self.toolchain.borrowed.headers.as_ref())
        {
            self.add(self.step(
                "symlink",
                Action::Symlink(directory.to_string()),
                Vec::new(),
                &link,
                None,
            ))?;
        }
        self.publish(&artifact, &installation, None)?;
        self.plan_runtime_package(&artifact, &archive, &installation)?;
        self.register(&cl.runtime_name, artifact.by_name(), &installation, None)?;
        // The names that these components have in oneAPI Construction Kit.
        for installed in &mut self.plan.installed {
            installed.components.push(
                if matches!(installed.content, Content::Registration(_)) { "CLIcd" } else { "CL" }
                    .into(),
            );
        }

        self.plan.runtime = artifact.by_name().into();
        let files: Vec<_> = self
            .plan
            .installed
            .iter()
            .map(|installed| self.linked_dir.join(&installed.path))
            .collect();
        let is_used =
            self.manifest.entries.targets.iter().any(|target| self.link_mode(target).is_some());
        match is_used || !self.toolchain.platform.is_cross() {
            true => self.plan.runtime_files.clone_from(&files),
            false => self.plan.installed.clear(),
        }
        self.plan.goals.push(Goal {
            name: cl.runtime_name.clone(),
            kind: "runtime",
            files,
            default: false,
        });
        if self.toolchain.platform.os == Os::Mac {
            for (path, text) in [true, false]
                .into_iter()
                .flat_map(|framework| self.forwarding_headers(framework).1)
                .collect::<Vec<_>>()
            {
                self.write(&path, text, None)?;
            }
        }
        Ok(())
    }

    /// A link to this system's OpenCL headers, in a directory that has none of its other headers.
    pub(super) fn borrowed_headers(&self) -> Option<Utf8PathBuf> {
        let directory = self.inputs.loadable_dir.0.join(super::PRIVATE_DIR);
        self.toolchain.borrowed.headers.as_ref().map(|_| directory.join("include/CL"))
    }

    /// Gives the runtime another name or version than the stored one has.
    fn relink_runtime(&mut self, archive: &Utf8Path, artifact: &Artifact) -> Result<Step> {
        let platform = &self.toolchain.platform;
        let names = || runtime::exported_names();
        let exports = self.private_dir.join(if platform.os == Os::Windows {
            "exports.def"
        } else {
            "exports.map"
        });
        let (text, flags) = match platform.os {
            Os::Linux => (
                cacl_protocol::VERSION_SCRIPT.into(),
                runtime::shared_library_flags(archive, &artifact.soname, &exports),
            ),
            Os::Mac => (
                names().map(|name| format!("_{name}\n")).collect(),
                [
                    self.shared_flags(artifact),
                    words![
                        "-exported_symbols_list",
                        exports,
                        "-dead_strip",
                        "-force_load",
                        archive
                    ],
                ]
                .concat(),
            ),
            Os::Windows => (
                names().fold("EXPORTS\n".to_owned(), |text, name| text + name + "\n"),
                [
                    self.shared_flags(artifact),
                    words![
                        if platform.is_msvc() {
                            format!("/DEF:{exports}")
                        } else {
                            exports.to_string()
                        },
                        archive
                    ],
                ]
                .concat(),
            ),
        };
        self.write(&exports, text, None)?;
        let (linker, programs) = self.linker(false, artifact);
        let argv = [linker, flags, runtime::system_libraries(platform)].concat();
        let inputs = [vec![archive.into(), exports], programs].concat();
        Ok(Step {
            outputs: artifact.outputs(),
            ..self.step("link", Action::run(argv), inputs, &artifact.file, None)
        })
    }

    /// On macOS, lets sources say `CL/cl.h` or `OpenCL/opencl.h` whether they get Apple's
    /// framework or Khronos's headers. Returns the directory to search, and its files.
    pub(super) fn forwarding_headers(
        &self,
        framework: bool,
    ) -> (Utf8PathBuf, Vec<(Utf8PathBuf, String)>) {
        let (from, to) = if framework { ("CL", "OpenCL") } else { ("OpenCL", "CL") };
        let directory = self.private_dir.join(format!("headers-to-{to}"));
        let forward =
            |name| (directory.join(from).join(name), format!("#include <{to}/opencl.h>\n"));
        let headers = ["cl.h", "cl_ext.h", "opencl.h"].map(forward).to_vec();
        (directory, headers)
    }
}
