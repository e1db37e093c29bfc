//! Users bring modules that Khronos's `llvm-spirv` made, so the tests of the parent module also run
//! on those.

use crate::harness::*;
use std::{env, fs, process::Command};

/// Holds the version of clang and `llvm-spirv` to use.
const VARIABLE: &str = "CACL_TEST_LLVM_SPIRV";

pub fn module_if_asked_for(source: &str) -> Option<Vec<u8>> {
    Some(module(source, &env::var(VARIABLE).ok()?, ["", ""]))
}

/// `options` are for clang and for `llvm-spirv`.
fn module(source: &str, version: &str, options: [&str; 2]) -> Vec<u8> {
    let dir = tempfile::tempdir().unwrap();
    let run = |tool: &str, arguments: &str| {
        let mut command = Command::new(format!("{tool}-{version}"));
        let status = command.args(arguments.split_whitespace()).current_dir(&dir).status();
        assert!(status.unwrap_or_else(|why| panic!("{command:?}: {why}")).success(), "{command:?}");
    };
    fs::write(dir.path().join("k.cl"), source).unwrap();
    let pointers = if version == "15" { "-no-opaque-pointers" } else { "" };
    let language = "-cl-std=CL3.0 -finclude-default-header -fdeclare-opencl-builtins";
    let common = "-cc1 -triple spir64 -O0 -emit-llvm-bc k.cl -o k.bc";
    run("clang", &format!("{common} {language} {pointers} {}", options[0]));
    run("llvm-spirv", &format!("k.bc -o k.spv {}", options[1]));
    fs::read(dir.path().join("k.spv")).unwrap()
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

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15 on PATH, which .ci/run installs"]
fn a_module_with_extended_debug_information_runs_and_its_findings_have_lines() {
    let run = isolated(&[], || {
        let source = "int twice(int x) { int y = 2 * x; return y; }
            kernel void k(global int *out) { out[get_global_id(0) + 1] = twice(get_global_id(0)); }";
        let options = ["-debug-info-kind=limited", "--spirv-debug-info-version=ocl-100"];
        let module = module(source, "15", options);
        assert!(String::from_utf8_lossy(&module).contains("OpenCL.DebugInfo.100"));
        let cl = Session::new();
        let (kernel, out) = (cl.kernel_of(cl.il(&module).unwrap(), ""), cl.buffer(&[0; 4]));
        assert_eq!(cl.launch(kernel, &[&out], &[4], &[4]), CL_SUCCESS);
        assert_eq!(cl.read::<i32>(out), [0, 0, 2, 4]);
    });
    assert!(run.stderr.contains("k.cl:2:"), "{}", run.stderr);
}
