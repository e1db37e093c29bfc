//! cacl away from its repository. The ignored test compiles it and its runtime afresh, which takes
//! minutes: run it with `cargo test -p cacl -- --ignored` before a release.

use crate::sandbox::*;
use std::path::Path;

fn shell(project: &Sandbox, script: &str) -> Run {
    let mut command = project.command("sh", &["-ec", script]);
    command
        .env("REPOSITORY", repository())
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env_remove("CACL_RUNTIME_DIR")
        .env_remove("CARGO_TARGET_DIR");
    Run::of(&mut command).ok()
}

#[test]
fn init_writes_a_project_that_passes_and_overwrites_nothing() {
    let project = Sandbox::empty();
    project.write("src/main.c", "mine");
    project.cacl(&["init"]).exits(2).says("src/main.c");
    assert!(!project.has("ca.toml") && project.read("src/main.c") == "mine");
    project.cacl(&["init", "it's \"new\""]).ok();
    project.cacl(&["check", "--manifest-path", "it's \"new\"", "--fail-on", "all"]).ok();
    project.cacl(&["check", "--manifest-path", "it's \"new\"", "--icd", POCL]).ok();
}

#[test]
fn completions_complete() {
    let project = Sandbox::empty();
    let script = project.cacl(&["completions", "bash"]).ok().stdout
        + "COMP_WORDS=(cacl check --sh); COMP_CWORD=2; _cacl cacl --sh check; echo $COMPREPLY";
    project.write("complete.sh", script);
    assert_eq!(project.tool("bash", &["complete.sh"]).ok().stdout, "--shard\n");
}

#[test]
fn the_archive_works_without_rust_root_a_home_or_a_writable_source_tree() {
    let project = Sandbox::empty();
    project.cacl(&["dist", "--output", "cacl.tar"]).ok();
    project.cacl(&["init", "source"]).ok();
    project.tool("sh", &["-ec", "mkdir moved out; tar -xf cacl.tar -C moved --strip-components=1; chmod a+rx ..; chmod -R a+rX .; chmod a+w out; chmod -R a-w source moved"]).ok();
    let as_user = |args: &[&str]| {
        let mut command =
            project.command("moved/bin/cacl", &[args, &["--manifest-path", "source"]].concat());
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", "/nonexistent")
            .env("TMPDIR", project.path("out"));
        if project.tool("id", &["-u"]).stdout == "0\n" {
            std::os::unix::process::CommandExt::uid(&mut command, 65534);
        }
        Run::of(&mut command)
    };
    as_user(&["check"]).exits(1).says("--build-dir");
    as_user(&["check", "--link", "all", "--build-dir", "out/build"])
        .ok()
        .never_says("building the OpenCL runtime");
    as_user(&["install", "--build-dir", "out/build", "--prefix", "out/prefix"]).ok();
    project.tool("out/prefix/bin/scale", &[]).ok();
    let variables = [
        ("OCL_ICD_VENDORS", project.path("moved/share/OpenCL/vendors/")),
        ("LD_LIBRARY_PATH", project.path("moved/lib")),
    ];
    Run::of(project.command("out/build/link-loader/bin/scale", &[]).envs(variables)).ok();
    project.tool("chmod", &["-R", "u+w", "."]);
}

#[test]
fn the_bundle_links_to_all_that_the_runtimes_crates_are_built_from() {
    let mut crates = vec![repository().join("runtime")];
    crates.extend(
        crates[0]
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.join("Cargo.toml").exists()),
    );
    for directory in crates {
        let bundled = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("bundle")
            .join(directory.strip_prefix(repository()).unwrap());
        for (name, there) in [
            ("Cargo.toml", "manifest.toml"),
            ("src", "src"),
            ("build.rs", "build.rs"),
            ("exports.map", "exports.map"),
        ] {
            assert_eq!(
                directory.join(name).canonicalize().ok(),
                bundled.join(there).canonicalize().ok(),
                "{}",
                directory.display()
            );
        }
    }
}

#[test]
#[ignore = "compiles cacl four times and the runtime twice"]
fn installed_from_git_from_packages_or_as_a_dependency_it_builds_the_runtime_once() {
    let project = Sandbox::empty();
    shell(
        &project,
        r#"git clone -q "$REPOSITORY" ../source
        cargo install --locked --debug --target-dir target --root from-git --git "file://$(dirname "$PWD")/source" cacl
        cargo package --workspace --target-dir target --manifest-path ../source/Cargo.toml
        mkdir ../crates; for crate in target/package/*.crate; do tar -xf $crate -C ../crates; done
        rm -rf ../source
        for name in cacl-clc cacl-protocol cacl-sources; do
            set -- "$@" --config "patch.crates-io.$name.path='$(realpath ../crates/$name-*)'"
        done
        cargo install --debug --target-dir target --root from-packages --path ../crates/cacl-[0-9]* "$@"
        rm -rf ../crates"#,
    );
    let try_out = |how: &str| {
        shell(
            &project,
            &format!(
                "{how}/bin/cacl init {how}/p; cd {how}/p; ../bin/cacl check --link all; ../bin/cacl install --prefix out; out/bin/scale"
            ),
        )
    };
    try_out("from-packages").says("building the OpenCL runtime");
    try_out("from-git").never_says("building the OpenCL runtime");

    let dependency = format!("cacl.git = 'file://{}'", repository().display());
    project.write("from-git/p/Cargo.toml", "workspace = { members = ['xtask'], resolver = '3' }");
    project
        .write("from-git/p/.cargo/config.toml", "alias.xtask = 'run --quiet --package xtask --'");
    project.write(
        "from-git/p/xtask/Cargo.toml",
        format!("[package]\nname = 'xtask'\nedition = '2024'\n[dependencies]\n{dependency}"),
    );
    project.write(
        "from-git/p/xtask/src/main.rs",
        "fn main() -> std::process::ExitCode {\n    cacl::main()\n}\n",
    );
    let script = "export CARGO_TARGET_DIR=\"$PWD/target\"; cd from-git/p; cargo xtask check; cargo xtask devices";
    shell(&project, script).says("1 passed").never_says("building the OpenCL runtime");
}
