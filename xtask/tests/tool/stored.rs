//! Files that users stored with release 0.1.0 still open, and its command lines still work.

use crate::sandbox::*;

#[test]
fn a_manifest_with_every_key_of_the_first_release_means_what_it_meant() {
    let main = "#include <stdio.h>\n#include \"config.h\"\n#include \"k.spv.h\"\n\
        #if !defined OWN_THREADS || !defined FROM_CL || CL_TARGET_OPENCL_VERSION != 120\n#error\n#endif\n\
        int main(void) { puts(GREETING); }";
    let files = [
        ("ca.toml", include_str!("stored/format-1.toml")),
        ("part/ca.toml", &check("inner", "true", "")),
        ("k.cl", "kernel void k(global int *x) { x[0] = N; }"),
        ("config.h.in", "#define GREETING \"@GREETING@\"\n"),
        ("include/util.h", ""),
        ("main.c", main),
        ("unused.c", "?"),
    ];
    let project = Sandbox::new("", &files);
    project
        .cacl(&["check"])
        .ok()
        .says("app/plain (device 0.0: small)")
        .says("2 passed, 0 failed, 0 skipped");
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    let record: serde_json::Value =
        serde_json::from_str(include_str!("stored/installed-1.json")).unwrap();
    let now = project.json("prefix/share/cacl/installed/stored.json");
    for (path, components) in record["files"].as_object().unwrap() {
        assert_eq!(now["files"][path], *components, "{path}");
    }
}

#[test]
fn an_install_record_of_the_first_release_uninstalls() {
    let text = include_str!("stored/installed-1.json");
    let record: serde_json::Value = serde_json::from_str(text).unwrap();
    let project = Sandbox::new(
        "",
        &[("prefix/share/cacl/installed/stored.json", text), ("prefix/bin/other", "")],
    );
    record["files"]
        .as_object()
        .unwrap()
        .keys()
        .for_each(|path| project.write(&format!("prefix/{path}"), ""));
    project.cacl(&["uninstall", "--prefix", "prefix", "--project", "stored"]).ok();
    project
        .tool("find", &["prefix", "-mindepth", "1", "-printf", "%P "])
        .ok()
        .says("bin bin/other ")
        .never_says("lib")
        .never_says("share");
}

#[test]
fn a_recording_of_format_1_replays() {
    let (project, sample) =
        (Sandbox::empty(), repository().join("xtask/tests/tool/stored/recording-1"));
    let replay =
        |flags: &[&str]| project.cacl(&[&["replay", sample.to_str().unwrap()], flags].concat());
    replay(&["--detect", "all"]).ok().says("cacl's runtime: 14 launches the same");
    replay(&[
        "--cl-options=-DFAULT=1",
        "--keep-going",
        "--ulps",
        "0",
        "--outliers",
        "0",
        "--timeout",
        "600",
    ])
    .exits(1)
    .says("byte 20 of bodies[6], a float in argument 0 (Body* bodies)")
    .says("5 launches the same, 9 different");
}

#[test]
fn the_first_releases_flags_keep_their_exit_statuses() {
    let manifest = executable("launch", "")
        + "[options]\nSIZE = 1\n"
        + &check("good", "launch k.cl good", "depends = 'launch'")
        + &check("bad", "launch k.cl bad", "depends = 'launch'\ndefault = false");
    let kernels =
        "kernel void good(global int *x) {}\nkernel void bad(global int *x) { x[16] = 1; }";
    let project = Sandbox::new(&manifest, &[("launch.c", LAUNCH), ("k.cl", kernels)]);
    let lines = [
        (0, "build launch --manifest-path ca.toml --build-dir build --link direct -j 1 -D SIZE=2"),
        (0, "build --jobs 2 --explain --keep-going -k --verbose -v --launcher env"),
        (0, "build --release --dry-run -n --emulator env"),
        (2, "build absent"),
        (0, "check --exclude bad --detect all --fail-on leak,api-error --timeout 600 --retries 1"),
        (1, "check bad good --fail-fast --junit r.xml --json r.json --coverage c.info"),
        (0, "check good --shard 1/2 --durations r.json"),
        (3, "check good --shard 2/2"),
        (2, "check --shard 3/2"),
        (0, &format!("check good --icd {POCL}")),
        (0, "run --check good --detect race --fail-on leak --coverage c.info launch k.cl good"),
        (1, "run -- launch k.cl bad"),
        (0, "run echo --json"),
        (0, "env --json --check good --detect all --fail-on leak"),
        (0, "list --json"),
        (0, "devices --system --type cpu --extensions cl_khr_icd --extension cl_khr_fp64 --json"),
        (0, "devices --byte-order little --queue profiling --version 1.2 --fastest"),
        (1, "devices --gl-sharing"),
        (0, "doctor"),
        (0, "install --prefix prefix"),
        (0, "uninstall --prefix prefix --project p"),
        (0, "init new --name fresh"),
        (0, "completions bash"),
        (0, "clean"),
    ];
    for (status, line) in lines {
        println!("cacl {line}");
        project.cacl(&Vec::from_iter(line.split(' '))).exits(status);
    }
}
