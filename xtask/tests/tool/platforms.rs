//! Other platforms, as far as they can be tested with no cross-compiler. `.ci/cross` does the rest.

use crate::sandbox::*;

fn plan(target: &str, mode: &str) -> Run {
    let manifest =
        "[[library]]\nname = 'util'\nkind = 'shared'\nversion = '2.3'\nsources = ['a.c']\n"
            .to_owned()
            + &executable(
                "a",
                "libraries = ['util']\ndefines = [{ when = 'macos', then = 'ON_MAC' }, { when = 'msvc && cross', then = 'ON_MSVC' }]",
            );
    Sandbox::new(&manifest, &[("a.c", EMPTY_MAIN)])
        .cacl(&["build", "--dry-run", "--target", target, "--link", mode])
        .ok()
}

#[test]
fn macos_uses_the_framework_dylibs_and_rpath() {
    let loader = plan("aarch64-apple-darwin", "loader")
        .says("-framework OpenCL")
        .says("#include <OpenCL/opencl.h>")
        .says("-DON_MAC");
    loader
        .says("libutil.2.3.dylib")
        .says("-install_name @rpath/libutil.2.dylib")
        .says("@loader_path/../lib")
        .never_says("$ORIGIN");
    plan("aarch64-apple-darwin", "direct")
        .says("@rpath/libCL.1.dylib")
        .says("#include <CL/opencl.h>")
        .never_says("-framework");
}

#[test]
fn windows_uses_dlls_import_libraries_and_the_registry() {
    let loader = plan("x86_64-pc-windows-msvc", "loader")
        .says(" OpenCL.lib")
        .says("bin/a.exe")
        .says("bin/util.dll")
        .says("-DON_MSVC");
    loader
        .says("/IMPLIB:")
        .says(r"HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Vendors")
        .says(r#"CL.dll"=dword:00000000"#)
        .never_says(".icd")
        .never_says("-fPIC");
    plan("x86_64-pc-windows-msvc", "static").says("CL_static.lib").never_says("OpenCL.lib");
    plan("x86_64-pc-windows-gnu", "direct")
        .says("x86_64-w64-mingw32-gcc")
        .says("--out-implib")
        .says("libCL.dll.a")
        .says(".cacl/include/CL");
}

#[test]
fn msvc_gets_only_flags_that_it_has() {
    let plan = |settings: &str, more: &[&str]| {
        let manifest =
            format!("[[executable]]\nname = 'a'\nsources = ['a.c', 'b.cpp']\n{settings}");
        let arguments = ["build", "--dry-run", "--target", "x86_64-pc-windows-msvc"];
        Sandbox::new(&manifest, &[("a.c", EMPTY_MAIN), ("b.cpp", "")])
            .cacl(&[&arguments, more].concat())
            .ok()
    };
    plan("c-standard = '99'\ncxx-standard = '23'\nsystem-includes = ['.']", &[])
        .says("/std:c11 ")
        .says("/std:c++latest ")
        .says("/external:W0 ")
        .says("/Z7 ")
        .says("/DEBUG ");
    plan("c-standard = 'c90'\ncxx-standard = 'gnu++11'", &["--release"])
        .says("/std:c++14 ")
        .never_says("/std:c9")
        .never_says("/std:c1")
        .never_says("/DEBUG");
}

#[test]
fn a_cross_build_uses_the_targets_compiler_and_puts_the_emulator_in_front() {
    plan("riscv64gc-unknown-linux-gnu", "direct").says("riscv64-linux-gnu-gcc");
    let manifest = executable("a", "link = 'none'")
        + "[[check]]\nname = 'a'\ncommand = ['a']\npass-pattern = 'emulated'";
    let project = Sandbox::new(&manifest, &[("a.c", "int main(void) { return CROSS; }")]);
    let emulator = format!(
        "-DCMAKE_CROSSCOMPILING_EMULATOR={}",
        project.script("emulator", "echo emulated; exec \"$@\"")
    );
    project
        .cacl_with(
            &[("CC_s390x_unknown_linux_gnu", "cc -DCROSS=0"), ("AR", "ar")],
            &["check", "--target", "s390x-linux-gnu", &emulator],
        )
        .ok();
    project.cacl(&["build", "--target", "amiga"]).exits(2).says("unknown target");
}

/// The "target" is this machine under another name, and the emulator changes what the runtime says.
#[test]
fn requires_is_judged_on_the_runtime_under_the_emulator() {
    let manifest = executable("a", "")
        + &check("spirv", "true", "requires = { spirv = true, version = '3.0' }")
        + &check("cpu", "true", "requires = { type = 'cpu' }");
    let project = Sandbox::new(&manifest, &[("a.c", PLATFORMS)]);
    project.cacl(&["build", "CL", "--build-dir", "native"]).ok();
    let emulator = project.script("emulator", r#"CACL_DEVICE='{"type": "gpu"}' exec "$@""#);
    let variables =
        [("CC", "cc"), ("AR", "ar"), ("CACL_RUNTIME_DIR", &project.text_path("native")[..])];
    let cacl = |verb, emulator| {
        project
            .cacl_with(&variables, &[verb, "--target", "s390x-linux-gnu", "--emulator", emulator])
    };
    assert_eq!(cacl("check", &emulator).ok().results(), ["PASS spirv", "SKIP cpu"]);
    assert_eq!(cacl("check", "env").ok().results(), ["PASS cpu", "PASS spirv"]);
    let native = project.cacl(&["devices", "--build-dir", "native"]).ok().stdout;
    let described = native.lines().find_map(|line| line.split_once("OpenCL 3.0")).unwrap().1;
    cacl("devices", "env").ok().says(described.split(", about").next().unwrap());
    cacl("check", "false").exits(1).says("does not work: its probe exited with");
}

#[test]
fn on_macos_a_check_that_may_have_run_on_apples_driver_says_so() {
    let project = Sandbox::new(&check("script", "true", ""), &[]);
    let cacl =
        |args: &[&str]| project.cacl(&[&["--target", "aarch64-apple-darwin"], args].concat());
    cacl(&["check", "--link", "loader"]).ok().says("the loader mode runs on Apple's driver");
    cacl(&["check"]).ok().says("any that used the OpenCL framework ran on Apple's driver");
    cacl(&["check", "--link", "loader", "--min-launches", "1"]).exits(1).says("Apple's driver");
    cacl(&["doctor"]).says("--link loader runs on Apple's driver").never_says("loader to link");
    cacl(&["run", "--", "true"]).ok().says("warning: no kernel ran on cacl's runtime");
    project.cacl(&["check", "--link", "loader"]).ok().never_says("Apple");
}
