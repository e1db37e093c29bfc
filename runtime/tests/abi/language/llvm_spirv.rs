//! Users bring modules that Khronos's `llvm-spirv` made, so the tests of the parent module also run
//! on those.

use std::{env, fs, process::Command};

/// Holds the version of clang and `llvm-spirv` to use.
const VARIABLE: &str = "CACL_TEST_LLVM_SPIRV";

pub fn module_if_asked_for(source: &str) -> Option<Vec<u8>> {
    let (version, dir) = (env::var(VARIABLE).ok()?, tempfile::tempdir().unwrap());
    let run = |tool: &str, arguments: &str| {
        let mut command = Command::new(format!("{tool}-{version}"));
        let status = command.args(arguments.split_whitespace()).current_dir(&dir).status();
        assert!(status.unwrap_or_else(|why| panic!("{command:?}: {why}")).success(), "{command:?}");
    };
    fs::write(dir.path().join("k.cl"), source).unwrap();
    let pointers = if version == "15" { "-no-opaque-pointers" } else { "" };
    let language = "-cl-std=CL3.0 -finclude-default-header -fdeclare-opencl-builtins";
    run(
        "clang",
        &format!("-cc1 -triple spir64 -O0 {language} {pointers} -emit-llvm-bc k.cl -o k.bc"),
    );
    run("llvm-spirv", "k.bc -o k.spv");
    Some(fs::read(dir.path().join("k.spv")).unwrap())
}

fn run_the_language_tests(version: &str) {
    let stdout_of = |arguments: &[&str]| {
        let mut command = Command::new(env::current_exe().unwrap());
        let output = command.args(arguments).env(VARIABLE, version).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let listed = stdout_of(&["--list"]);
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test"));
    let is_of_parent = |name: &&str| name.rsplit_once("::").is_some_and(|it| it.0 == "language");
    let names: Vec<&str> = names.filter(is_of_parent).collect();
    let report = stdout_of(&[&["--exact"], &names[..]].concat());
    assert!(
        names.len() > 10 && report.contains(&format!("ok. {} passed", names.len())),
        "{report}"
    );
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15 on PATH, which .ci/run installs"]
fn version_15() {
    run_the_language_tests("15");
}

#[test]
#[ignore = "needs clang-19 and llvm-spirv-19 on PATH, which .ci/run installs"]
fn version_19() {
    run_the_language_tests("19");
}
