//! `dist`: this tool with its runtime, in an archive that works wherever it is unpacked.

use crate::cli::Shared;
use crate::error::{Cannot, Error, Result};
use crate::plan::Content;
use crate::project::{Opening, Project};
use crate::runtime::{self, Checkout};
use crate::{files, host};
use camino::{Utf8Path, Utf8PathBuf};
use clap_complete::Shell;
use std::env::consts::EXE_SUFFIX;
use xshell::cmd;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/cacl"),
    (Shell::Zsh, "share/zsh/site-functions/_cacl"),
    (Shell::Fish, "share/fish/vendor_completions.d/cacl.fish"),
];

/// This program or, with `--release` in cacl's own repository, an optimised build of it.
fn program(shell: &xshell::Shell, release: bool) -> Result<Utf8PathBuf> {
    let Some((Checkout { root, target_dir }, cargo)) =
        Checkout::find().zip(host::cargo()).filter(|_| release)
    else {
        return files::current_exe();
    };
    let _directory = shell.push_dir(root);
    cmd!(shell, "{cargo} build --release --package cacl --bin cacl --target-dir {target_dir}")
        .run()?;
    Ok(target_dir.join(format!("release/cacl{EXE_SUFFIX}")))
}

pub fn dist(shared: &Shared, output: Option<&Utf8Path>) -> Result {
    if shared.target.is_some() || shared.dry_run {
        return Err(Error::usage(
            "`dist` packs this machine's own program, and takes neither --target nor --dry-run",
        ));
    }
    let shell = xshell::Shell::new()?;
    let scratch = tempfile::tempdir().cannot("create", "a temporary directory")?;
    let scratch = files::utf8(scratch.path().into())?;
    let name = format!("cacl-{}-{}", env!("CARGO_PKG_VERSION"), host::Platform::HOST);
    let (root, manifest) = (scratch.join(&name), scratch.join("ca.toml"));

    // All that an empty project installs is the runtime.
    files::write(&manifest, "project.name = 'cacl'")?;
    let empty = Shared {
        manifest_path: Some(manifest),
        build_dir: None,
        define: Vec::new(),
        ..shared.clone()
    };
    let project = Project::open(&empty, Opening::default())?;
    let _lock = project.lock()?;
    super::install::build_sources(&project, &project.plan.installed)?;
    for installed in &project.plan.installed {
        match installed.content {
            // The registry takes only absolute paths.
            Content::Registration(_) if cfg!(windows) => {}
            // No absolute path holds everywhere, so the dynamic linker looks this name up.
            Content::Registration(_) => {
                files::write(&root.join(&installed.path), format!("{}\n", runtime::SONAME))?
            }
            _ => super::install::place(&project, installed, &root, &root.join(&installed.path))?,
        }
    }
    files::write(&root.join(runtime::ID_FILE), runtime::bundle_id(&project.toolchain.platform))?;
    files::copy(&program(&shell, shared.release)?, &root.join(format!("bin/cacl{EXE_SUFFIX}")))?;
    COMPLETIONS
        .iter()
        .try_for_each(|(shell, path)| files::write(&root.join(path), super::completions(*shell)))?;

    let output = files::absolute(output.unwrap_or(format!("{name}.tar.gz").as_ref()))?;
    files::create_dir(files::parent(&output))?;
    cmd!(shell, "tar --create --auto-compress --owner=0 --group=0 --file {output} --directory {scratch} {name}").quiet().run()?;
    println!("{output}");
    Ok(())
}
