//! What `install` gives the users of a project: its packages, and programs that see their devices.

use crate::sandbox::*;

#[test]
fn cmake_and_pkg_config_users_get_the_libraries_with_all_that_they_need() {
    let manifest = r#"
        [[library]]
        name = "hidden"
        sources = "hidden.cpp"
        system-libraries = "m"
        install = false
        [[library]]
        name = "base"
        kind = "shared"
        version = "4.5"
        sources = "base.c"
        [[library]]
        name = "top"
        sources = "top.c"
        libraries = ["hidden", "threads"]
        public-libraries = "base"
        public-includes = "include"
        public-defines = "N=2"
        public-string-defines = { TEXT = 'a "b"; #c \ $<d> ${e}' }
        headers = "include/top.h"
    "#;
    let lists = "cmake_minimum_required(VERSION 3.19)\nproject(user C CXX)\nfind_package(p 1.2 REQUIRED)\n\
        find_package(CL 0.1...<1.0 QUIET)\nset(a ${CL_FOUND})\nfind_package(CL 0.1...0.9 QUIET)\nset(b ${CL_FOUND})\nfind_package(CL 0.1...1.0 QUIET)\n\
        message(\"ranges: ${a} ${b} ${CL_FOUND}\")\nadd_executable(user user.c)\ntarget_link_libraries(user p::top)";
    let files = [
        (
            "hidden.cpp",
            "#include <cmath>\nextern \"C\" int hidden(int x) { return *new int(std::cbrt(x)); }",
        ),
        ("base.c", "int base(void) { return 100; }"),
        (
            "top.c",
            "#include <CL/cl.h>\nint hidden(int); int top(void) { cl_uint n; clGetPlatformIDs(0, 0, &n); return hidden(8) * 10 * n; }",
        ),
        ("include/top.h", "int top(void), base(void);"),
        (
            "user/user.c",
            "#include <stdio.h>\n#include <top.h>\nint main(void) { printf(\"%d %s\", base() + top() + N, TEXT); }",
        ),
        ("user/CMakeLists.txt", lists),
    ];
    let project = Sandbox::new(manifest, &files);
    let expected = r#"122 a "b"; #c \ $<d> ${e}"#;
    project.cacl(&["install", "--prefix", "first"]).ok();
    project.cacl(&["clean"]).ok();
    let compile = "pkg-config --cflags --libs top | xargs cc user/user.c && readelf -d a.out >&2 && cd user && ../a.out";
    let run = Run::of(
        project.command("sh", &["-c", compile]).env("PKG_CONFIG_PATH", "first/lib/pkgconfig"),
    )
    .ok();
    assert_eq!(run.stdout, expected);
    let run_paths = run.all.split("runpath: [").nth(1).unwrap().split(']').next().unwrap();
    assert!(run_paths.split(':').all(|path| path.starts_with('/')), "{run_paths}");

    std::fs::rename(project.path("first"), project.path("second")).unwrap();
    Run::of(
        project
            .command("sh", &["-c", compile])
            .env("PKG_CONFIG_PATH", project.path("second/lib/pkgconfig")),
    )
    .ok();
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", project.text_path("second"));
    project.tool("cmake", &["-S", "user", "-B", "out", &prefix]).ok().says("ranges: 0 0 1");
    project.tool("cmake", &["--build", "out"]).ok();
    assert_eq!(project.tool("out/user", &[]).ok().stdout, expected);
}

#[test]
fn install_link_ships_programs_for_the_loader_and_leaves_the_build_as_it_was() {
    let project = Sandbox::new(&executable("a", ""), &[("a.c", PLATFORMS)]);
    project.cacl(&["install", "--prefix", "tied"]).ok().says("install-link = \"loader\"");
    project.manifest(&("cl.install-link = 'loader'\n".to_owned() + &executable("a", "")));
    project.cacl(&["build"]).ok();
    project
        .cacl(&["install", "--prefix", "free"])
        .ok()
        .never_says("note:")
        .never_says("compile a.c");
    project.dynamic_section("free/bin/a").says("libOpenCL.so.1").never_says("libCL");
    project.dynamic_section("build/bin/a").says("libCL");
    project.cacl(&["build"]).ok().says("nothing to do");
    assert_eq!(
        project.read("free/share/OpenCL/vendors/CL.icd"),
        project.text_path("free/lib/libCL.so") + "\n"
    );
    project.cacl(&["install", "--prefix", "asked", "--link", "direct"]).ok();
    project.dynamic_section("asked/bin/a").says("libCL");

    project.cacl(&["init", "new"]).ok();
    assert!(project.read("new/ca.toml").contains("install-link = \"loader\""));
}

#[test]
fn templates_see_the_install_directories() {
    let manifest = "[[configure]]\ninput = 't.in'\noutput = 't'\nvalues.OWN = '{option:CMAKE_INSTALL_FULL_DATADIR}/p'\n\
        [[copy]]\nname = 'c'\nfiles = '{generated:t}'\nto = 'share'";
    let template = "@CMAKE_INSTALL_PREFIX@ @CMAKE_INSTALL_LIBDIR@ @CMAKE_INSTALL_FULL_SYSCONFDIR@ @CMAKE_INSTALL_DOCDIR@ @OWN@";
    let project = Sandbox::new(manifest, &[("t.in", template)]);
    project.cacl(&["build"]).ok();
    assert_eq!(
        project.read("build/generated/t"),
        "/usr/local lib /usr/local/etc share/doc/p /usr/local/share/p"
    );
    project
        .cacl_with(&[("DESTDIR", &project.text_path("stage"))], &["install", "--prefix", "/usr"])
        .ok();
    assert_eq!(project.read("stage/usr/share/t"), "/usr lib /etc share/doc/p /usr/share/p");
}
