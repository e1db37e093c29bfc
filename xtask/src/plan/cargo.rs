//! The step that has Cargo build a Rust target, linked as any other would be.

use super::artifact::Artifact;
use super::libraries::Used;
use super::{Action, CargoBuild, Planner, Step};
use crate::error::Result;
use crate::host::Os;
use crate::manifest::{LinkMode, Package, Target};
use camino::Utf8PathBuf;

impl Planner<'_> {
    pub(super) fn cargo_step(
        &mut self,
        target: &Target,
        package: &Package,
        objects: Vec<Utf8PathBuf>,
        used: &Used<'_>,
        artifact: &Artifact,
    ) -> Result<Step> {
        let mut linkage = self.link_line(target, used, artifact)?;
        linkage.args.splice(0..0, objects.iter().map(ToString::to_string));
        linkage.inputs.extend(objects);
        let platform = &self.toolchain.platform;
        let mut rustc_args = Vec::new();
        // Crates such as opencl-sys ask for `-lOpenCL` themselves. They find the runtime under that name first.
        let stand_in = match linkage.mode {
            Some(LinkMode::Direct) if platform.os == Os::Windows => Some((
                self.runtime_artifact().for_linker().into(),
                platform.import_library("OpenCL"),
            )),
            Some(LinkMode::Direct) => Some((
                self.runtime_artifact().for_linker().into(),
                platform.shared_library("OpenCL", None),
            )),
            Some(LinkMode::Static) => {
                Some((self.runtime_archive(), platform.static_library("OpenCL")))
            }
            Some(LinkMode::Loader) | None => None,
        };
        if let Some(((library, name), mode)) = stand_in.zip(linkage.mode) {
            let directory = self.private_dir.join("as-opencl").join(mode.name());
            let link = directory.join(name);
            if self.plan.producer(&link).is_none() {
                // Windows lets few users make links.
                let (verb, action) = match platform.os {
                    Os::Windows => ("copy", Action::Copy),
                    _ => ("symlink", Action::Symlink(Utf8PathBuf::to_string(&library))),
                };
                self.add(self.step(verb, action, vec![library], &link, None))?;
            }
            rustc_args.push(format!("-Lnative={directory}"));
            linkage.inputs.push(link);
        }
        if linkage.has_cxx && !platform.is_msvc() {
            linkage.args.push(platform.system_library(if platform.os == Os::Mac {
                "c++"
            } else {
                "stdc++"
            }));
        }
        if platform.is_cross() {
            rustc_args.push(format!("-Clinker={}", self.toolchain.linker_program()));
        }
        rustc_args.extend(
            linkage.flags.iter().chain(&linkage.args).map(|arg| format!("-Clink-arg={arg}")),
        );
        let build = CargoBuild {
            package: package.clone(),
            release: self.toolchain.profile.is_optimised(),
            triple: platform.is_cross().then(|| platform.triple.clone()),
            target_dir: self.cargo_dir.clone(),
            rustc_args,
        };
        Ok(self.step(
            "cargo",
            Action::Cargo(build),
            linkage.inputs,
            &artifact.file,
            Some(&target.name.at),
        ))
    }
}
