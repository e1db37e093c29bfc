//! Installs cacl with Cargo, deletes what it came from, and has it build its runtime and a project.
//!
//! All is really compiled and run. To keep that quick nothing is optimised, and the dependencies
//! are shared through Cargo's `build.build-dir`: the tool's with this test, and the runtime's
//! between the installations.

use crate::sandbox::*;
use std::path::Path;

const BUILDS_RUNTIME: &str = "building the OpenCL runtime";

/// A sandbox with a copy of the working tree in `../source`.
fn sandbox() -> Sandbox {
    let project = Sandbox::empty();
    // The tool builds the runtime with `$CARGO`. Arguments override the settings that it passes.
    project.script(
        "quick-cargo",
        r#"CARGO_BUILD_BUILD_DIR="$TARGET/tmp/quick-runtime" exec cargo "$@" --config profile.release.opt-level=0"#,
    );
    shell(
        &project,
        r#"mkdir ../source
        tar -cC "$REPOSITORY" --exclude target Cargo.toml Cargo.lock checks runtime xtask | tar -xmC ../source"#,
    );
    project
}

fn shell(project: &Sandbox, script: &str) -> Run {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut command = project.command("sh", &["-ec", script]);
    command
        .env("REPOSITORY", repository())
        .env("TARGET", target)
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env("CARGO_TARGET_DIR", project.path("target"))
        .env("CARGO_BUILD_BUILD_DIR", target)
        // As in the workspace's profile, which a package does not have.
        .env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only")
        .env("CARGO_INCREMENTAL", "0")
        .env_remove("CACL_RUNTIME_DIR");
    Run::of(&mut command).ok()
}

/// Builds, checks and installs a new project in `example` with `installed/bin/cacl`.
fn try_out(project: &Sandbox) {
    let script = r#"export CARGO="$PWD/quick-cargo" PATH="$PWD/installed/bin:$PATH"
        cacl init example; cd example
        cacl check --link all; cacl install --prefix out; out/bin/scale"#;
    assert_eq!(shell(project, script).all.matches(BUILDS_RUNTIME).count(), 1);
}

#[test]
fn from_a_git_url_as_a_program_or_as_the_xtask_of_a_workspace() {
    let project = sandbox();
    let url = format!("file://{}/source", project.root.parent().unwrap().display());
    // Without links, as on Windows.
    let install = r#"cd ../source; test -z "$(find . -type l)"
        git init -q; git add .; git -c user.name=a -c user.email=a@localhost commit -qm source; cd -
        cargo install --locked --debug --root installed --git"#;
    shell(&project, &format!("{install} {url} cacl; mv ../source ../hidden"));
    try_out(&project);

    project.write("example/Cargo.toml", "workspace = { members = ['xtask'], resolver = '3' }");
    project.write("example/.cargo/config.toml", "alias.xtask = 'run --quiet --package xtask --'");
    project.write(
        "example/xtask/Cargo.toml",
        format!("[package]\nname = 'xtask'\nedition = '2024'\n[dependencies]\ncacl.git = '{url}'"),
    );
    project.write(
        "example/xtask/src/main.rs",
        "fn main() -> std::process::ExitCode {\n    cacl::main()\n}\n",
    );
    let script =
        "mv ../hidden ../source; cp ../source/Cargo.lock example; cd example; cargo xtask check";
    shell(&project, script).says("1 passed").never_says(BUILDS_RUNTIME);
}

#[test]
fn from_packages() {
    let project = sandbox();
    shell(
        &project,
        r#"CARGO_BUILD_BUILD_DIR="$PWD/target" cargo package --workspace --no-verify --manifest-path ../source/Cargo.toml
        mkdir ../crates; for crate in target/package/*.crate; do tar -xf $crate -C ../crates; done
        rm -r ../source
        for name in cacl-clc cacl-protocol cacl-sources; do
            set -- "$@" --config "patch.crates-io.$name.path='$(realpath ../crates/$name-*)'"
        done
        cargo install --debug --root installed --path ../crates/cacl-[0-9]* "$@"
        rm -r ../crates"#,
    );
    try_out(&project);
}
