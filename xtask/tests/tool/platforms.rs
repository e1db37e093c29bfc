//! The plans for other platforms, which are shown here but not run.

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
        .says("libCL.dll.a");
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
