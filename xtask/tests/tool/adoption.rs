//! cacl away from its repository.

use crate::sandbox::*;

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
