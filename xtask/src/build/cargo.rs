//! Builds a binary of a Cargo package, and learns what it was made from, so that a later build
//! with nothing to do need not start Cargo.

use super::action::Done;
use crate::depfile::prerequisites;
use crate::error::{Cannot, Error, Result};
use crate::plan::{CargoBuild, Step};
use crate::stamp::Stamp;
use crate::text::{self, words};
use crate::{files, host};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use std::process::{Command, Stdio};

pub fn environment() -> u64 {
    let matters = |name: &str| {
        ["RUSTFLAGS", "RUSTC", "CARGO_ENCODED_RUSTFLAGS", "CC", "CFLAGS"].contains(&name)
            || ["CARGO_PROFILE_", "CARGO_BUILD_RUSTFLAGS", "CARGO_TARGET_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
    };
    let mut settings: Vec<_> =
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(matters)).collect();
    settings.sort();
    text::hash(settings)
}

pub fn arguments(build: &CargoBuild, bin: Option<&str>) -> Vec<String> {
    let mut arguments =
        words!["rustc", "--package", build.package.name, "--target-dir", build.target_dir];
    arguments.extend(bin.map(|bin| format!("--bin={bin}")));
    arguments.extend(build.package.features.iter().map(|feature| format!("--features={feature}")));
    arguments.extend(build.triple.iter().map(|triple| format!("--target={triple}")));
    arguments.extend(build.release.then(|| "--release".to_owned()));
    [arguments, words!["--"], build.rustc_args.clone()].concat()
}

#[derive(Deserialize)]
struct Workspace {
    workspace_root: Utf8PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: Utf8PathBuf,
    executable: Option<Utf8PathBuf>,
}

/// Returns what Cargo wrote to stdout and to stderr.
fn cargo(directory: &Utf8Path, arguments: &[String], jobs: usize) -> Result<(String, String)> {
    let program = host::cargo()
        .ok_or_else(|| Error::failed("a Cargo package needs cargo, which is not on PATH"))?;
    let mut command = Command::new(program);
    host::jobserver::share(&mut command, jobs);
    let output =
        command.arg("--quiet").args(arguments).current_dir(directory).stdin(Stdio::null()).output();
    let output = output.cannot("start cargo in", directory)?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if output.status.success() { Ok((stdout, stderr)) } else { Err(Error::failed(stderr)) }
}

fn choose_binary(
    workspace: &Workspace,
    wanted: &crate::manifest::Package,
    output: &Utf8Path,
) -> Result<String> {
    let name = &wanted.name;
    let package =
        workspace.packages.iter().find(|package| package.name == *name).ok_or_else(|| {
            let advice =
                text::suggest(name, workspace.packages.iter().map(|package| package.name.as_str()));
            let error = Error::failed(format_args!(
                "the Cargo workspace in {} has no package `{name}`",
                workspace.workspace_root
            ));
            error.help(advice.unwrap_or_else(|| "give its directory as `package-dir`".into()))
        })?;
    let binaries: Vec<_> = package
        .targets
        .iter()
        .filter(|target| target.kind == ["bin"])
        .map(|target| target.name.as_str())
        .collect();
    let only = binaries.first().copied().filter(|_| binaries.len() == 1);
    let by_name = || {
        [output.file_stem(), Some(name)].into_iter().flatten().find(|name| binaries.contains(name))
    };
    let chosen = wanted.bin.as_deref().or(only).or_else(by_name).map(Into::into);
    chosen.ok_or_else(|| {
        Error::failed(format_args!(
            "say with `bin` which binary of `{name}` to build; it has [{}]",
            binaries.join(", ")
        ))
    })
}

pub fn build(build: &CargoBuild, step: &Step, jobs: usize) -> Result<Done> {
    // The package may be in a directory of its own name, with no workspace around it.
    let named = build.package.directory.join(&build.package.name);
    let directory =
        if named.join("Cargo.toml").exists() { &named } else { &build.package.directory };
    let (metadata, _) =
        cargo(directory, &["metadata", "--no-deps", "--format-version=1"].map(String::from), jobs)?;
    let workspace: Workspace =
        serde_json::from_str(&metadata).cannot("read", "Cargo's metadata")?;

    let mut arguments =
        arguments(build, Some(&choose_binary(&workspace, &build.package, &step.outputs[0])?));
    arguments.insert(1, "--message-format=json-render-diagnostics".into());
    // Cargo does not watch the libraries that it links, but it does watch its arguments.
    let libraries: Vec<_> = step.inputs.iter().map(|path| Stamp::of(path).value).collect();
    arguments.push(format!("--cfg=cacl_libraries_{:x}", text::hash(libraries)));
    let (messages, output) = cargo(directory, &arguments, jobs)?;

    let artifacts: Vec<Artifact> =
        messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let executable = artifacts.iter().rev().find_map(|artifact| artifact.executable.as_ref());
    let executable = executable.ok_or_else(|| Error::failed("Cargo built no executable"))?;
    files::copy(executable, &step.outputs[0])?;

    let root = &workspace.workspace_root;
    let sources = prerequisites(&files::read_text(&executable.with_extension("d"))?);
    let mut discovered: Vec<_> = sources
        .iter()
        .map(|path| root.join(path))
        .filter(|path| !path.starts_with(&build.target_dir))
        .collect();
    // A build script may watch a whole directory.
    discovered.extend(
        discovered
            .iter()
            .flat_map(|path| files::below(path, &|below| !build.target_dir.starts_with(below)))
            .collect::<Vec<_>>(),
    );
    let local = artifacts.iter().filter(|artifact| artifact.package_id.contains("path+"));
    discovered.extend(local.flat_map(|artifact| {
        [artifact.manifest_path.clone(), artifact.manifest_path.with_file_name("build.rs")]
    }));
    discovered.extend(
        ["Cargo.toml", "Cargo.lock", ".cargo/config.toml", "rust-toolchain.toml"]
            .map(|name| root.join(name)),
    );
    discovered.extend(compiler(directory));
    Ok(Done { output, discovered, ..Done::default() })
}

/// The real rustc, behind rustup's proxy.
fn compiler(directory: &Utf8Path) -> Option<Utf8PathBuf> {
    let output =
        Command::new("rustc").args(["--print", "sysroot"]).current_dir(directory).output().ok()?;
    Some(
        Utf8Path::new(str::from_utf8(&output.stdout).ok()?.trim())
            .join(format!("bin/rustc{}", std::env::consts::EXE_SUFFIX)),
    )
}
