//! Missing system packages, on a pretend machine with a pretend package manager.

use crate::sandbox::*;

#[test]
fn only_setup_installs_and_otherwise_the_error_gives_the_command() {
    let manifest = executable("a", "")
        + "[[prerequisite]]\nprogram = 'frob'\napt = 'frob-utils'\ndnf = 'frob'";
    let project = Sandbox::new(&manifest, &[("a.c", PLATFORMS)]);
    project.cacl(&["build", "CL"]).ok();
    project.script(
        "bin/cc",
        "echo 'a.c:1:10: fatal error: CL/cl.h: No such file or directory' >&2; exit 1",
    );
    project.script("bin/sudo", "exec \"$@\"");
    project.script("bin/apt-get", "echo \"$@\" >> \"$0.log\"");
    let path = [("PATH", &project.text_path("bin")[..])];

    let command = "install -y opencl-headers ocl-icd-opencl-dev clang";
    project
        .cacl_with(&path, &["build"])
        .exits(1)
        .says("--setup")
        .says(&format!("apt-get {command}"))
        .says("spirv-tools frob-utils");
    project.cacl_with(&path, &["doctor"]).exits(1).says(command);
    assert!(!project.has("bin/apt-get.log"));
    project.cacl_with(&path, &["build", "--setup"]).says("setup: running").says(command);
    assert!(project.read("bin/apt-get.log").starts_with(&format!("update\n{command}")));

    std::fs::rename(project.path("bin/apt-get"), project.path("bin/dnf")).unwrap();
    project
        .cacl_with(&path, &["build"])
        .exits(1)
        .says("dnf install -y opencl-headers ocl-icd-devel");
}

#[test]
fn a_prerequisites_file_is_relative_to_its_own_manifest() {
    let inner = "[[prerequisite]]\nfile = 'table.bin'";
    let project =
        Sandbox::new("[[include]]\npath = 'sub'", &[("sub/ca.toml", inner), ("table.bin", "")]);
    project.cacl(&["doctor"]).exits(1).says("sub/table.bin");
    project.write("sub/table.bin", "");
    project.cacl(&["doctor"]).ok();
}

#[test]
fn a_cross_build_gets_its_compiler_its_emulator_and_its_rust_target() {
    let project = Sandbox::new(&executable("a", ""), &[("a.c", PLATFORMS)]);
    project.script("bin/sudo", "exec \"$@\"");
    project.script("bin/rustc", "echo /no/such/directory");
    for program in ["bin/apt-get", "bin/rustup"] {
        project.script(program, "echo \"$@\" >> \"$0.log\"");
    }
    let path = [("PATH", &project.text_path("bin")[..])];
    let target = ["--target", "s390x-unknown-linux-gnu", "--emulator", "qemu-s390x -L /usr"];
    project.cacl_with(&path, &[&["doctor"], &target[..]].concat()).exits(1).says("qemu-user");
    assert!(!project.has("bin/rustup.log"));
    project.cacl_with(&path, &[&["doctor", "--setup"], &target[..]].concat());
    assert!(project.read("bin/apt-get.log").ends_with(" g++-s390x-linux-gnu qemu-user\n"));
    assert_eq!(project.read("bin/rustup.log"), "target add s390x-unknown-linux-gnu\n");
}
