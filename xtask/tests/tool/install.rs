//! Installing, using what was installed, and removing it.

use crate::sandbox::*;

fn project() -> Sandbox {
    let manifest = "[[library]]\nname = 'util'\nkind = 'shared'\nversion = '2.3.4'\nsources = ['util.c']\npublic-includes = ['include']\n\
                    headers = ['include/**/*.h']\nheaders-dir = 'v2'\ncomponent = 'sdk'\n[[icd]]\nlibrary = 'util'\n"
        .to_owned()
        + &executable("a", "libraries = ['util']\nlink-flags = '-Wl,--no-as-needed'")
        + &executable("private", "install = false");
    Sandbox::new(
        &manifest,
        &[
            ("util.c", "int util;"),
            ("include/util/util.h", ""),
            ("a.c", PLATFORMS),
            ("private.c", EMPTY_MAIN),
        ],
    )
}

fn listing(project: &Sandbox, directory: &str) -> String {
    project
        .tool("sh", &["-c", "cd \"$0\"; find . -mindepth 1 | LC_ALL=C sort | xargs", directory])
        .ok()
        .stdout
}

#[test]
fn installed_programs_run_after_the_build_directory_is_gone_and_the_prefix_has_moved() {
    let project = project();
    project.cacl(&["install", "--prefix", "first"]).ok();
    project.cacl(&["clean"]).ok();
    assert_eq!(
        project.read("first/share/OpenCL/vendors/util.icd"),
        project.text_path("first/lib/libutil.so") + "\n"
    );
    std::fs::rename(project.path("first"), project.path("second")).unwrap();
    project.tool("second/bin/a", &[]).ok();
    project
        .dynamic_section("second/bin/a")
        .says("runpath: [$ORIGIN/../lib]")
        .says("[libutil.so.2]");
    assert!(
        project.has("second/lib/libutil.so.2.3.4")
            && project.has("second/include/v2/util/util.h")
            && !project.has("second/bin/private")
    );

    project.cacl(&["install", "--prefix", "third", "--link", "loader"]).ok();
    project.cacl(&["clean"]).ok();
    Run::of(
        project
            .command("third/bin/a", &[])
            .env("OCL_ICD_VENDORS", project.path("third/share/OpenCL/vendors/")),
    )
    .ok()
    .never_says("Portable");
}

#[test]
fn destdir_stages_everything_and_is_in_no_file() {
    let project = project();
    let (stage, prefix) = (project.text_path("stage"), project.text_path("prefix"));
    project.cacl_with(&[("DESTDIR", &stage)], &["install", "--prefix", &prefix]).ok();
    assert!(!project.has("prefix"));
    assert_eq!(
        project.read(&format!("stage{prefix}/share/OpenCL/vendors/CL.icd")),
        format!("{prefix}/lib/libCL.so\n")
    );
    project.tool("grep", &["-r", &stage, "stage"]).exits(1);
    project.cacl_with(&[("DESTDIR", &stage)], &["uninstall", "--prefix", &prefix]).ok();
    assert_eq!(listing(&project, &format!("stage{prefix}")), "\n");
}

#[test]
fn an_empty_path_is_refused_and_never_means_the_current_directory() {
    let project = Sandbox::new("", &[]);
    let stage = project.text_path("stage");
    for args in [
        ["install", "--prefix="],
        ["install", "-DCMAKE_INSTALL_PREFIX="],
        ["uninstall", "--prefix="],
        ["build", "--build-dir="],
        ["clean", "--manifest-path="],
        ["check", "--junit="],
        ["init", ""],
    ] {
        project.cacl_with(&[("DESTDIR", &stage)], &args).exits(2).says("is empty");
    }
    assert_eq!(listing(&project, "."), "./ca.toml\n");
    project.cacl_with(&[("CACL_BUILD_DIR", "")], &["build"]).ok();
    project.cacl_with(&[("CACL_BUILD_DIR", "out")], &["build"]).ok();
    assert!(project.has("build/lib") && project.has("out/lib") && !project.has("lib"));
}

#[test]
fn a_source_is_never_installed_onto_itself() {
    let header = "[[library]]\nname = 'l'\nkind = 'interface'\npublic-includes = 'include'\nheaders = 'include/l.h'";
    let data = "[[copy]]\nname = 'c'\nfiles = 'share/data.txt'\nto = 'share'";
    for (manifest, source) in [(header, "include/l.h"), (data, "share/data.txt")] {
        let project = Sandbox::new(manifest, &[(source, "")]);
        std::os::unix::fs::symlink(".", project.path("alias")).unwrap();
        for prefix in [".", "alias"] {
            project.cacl(&["install", "--prefix", prefix]).exits(2).says("overwrite").says(source);
            project.cacl(&["uninstall", "--prefix", prefix]).exits(1).says("is not installed");
        }
        assert!(project.has(source));
    }
}

#[test]
fn components_install_alone_and_uninstall_spares_what_is_not_its_own() {
    let project = project();
    project.write("prefix/bin/mine", "");
    project.cacl(&["install", "--prefix", "prefix", "--component", "sdk"]).ok();
    assert!(
        project.has("prefix/lib/libutil.so")
            && !project.has("prefix/lib/libCL.so")
            && !project.has("prefix/bin/a")
    );
    project
        .cacl(&["install", "--prefix", "prefix", "--component", "sdc"])
        .exits(2)
        .says("did you mean `sdk`?");
    project.cacl(&["install", "--prefix", "prefix"]).ok();

    project.write("other/ca.toml", "project.name = 'other'");
    project.cacl(&["install", "--prefix", "prefix", "--manifest-path", "other"]).ok();
    project.cacl(&["uninstall", "--prefix", "prefix"]).ok();
    assert!(project.has("prefix/lib/libCL.so") && !project.has("prefix/bin/a"));
    project.cacl(&["uninstall", "--prefix", "prefix", "--project", "other"]).ok();
    assert_eq!(listing(&project, "prefix"), "./bin ./bin/mine\n");

    project.write(
        "prefix/share/cacl/installed/p.json",
        r#"{ "format": 1, "files": { "../a.c": [] }, "directories": [] }"#,
    );
    project.cacl(&["uninstall", "--prefix", "prefix"]).exits(1).says("outside the prefix");
}

#[test]
fn pkg_config_and_cmake_consumers_build_against_the_prefix() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(CL 1.0 REQUIRED)\n\
                 add_executable(shared a.c)\ntarget_link_libraries(shared CL::CL)\nadd_executable(fixed a.c)\ntarget_link_libraries(fixed CL::static)";
    let project = Sandbox::new("", &[("a.c", PLATFORMS), ("CMakeLists.txt", lists)]);
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    project.cacl(&["clean"]).ok();
    let script = "export PKG_CONFIG_PATH=\"$PWD/prefix/lib/pkgconfig\"; eval cc a.c $(pkg-config --cflags --libs CL) && ./a.out";
    project.tool("sh", &["-c", script]).ok().never_says("Portable");
    project
        .tool(
            "cmake",
            &["-B", "out", &format!("-DCMAKE_PREFIX_PATH={}", project.text_path("prefix"))],
        )
        .ok();
    project
        .tool("sh", &["-c", "cmake --build out && out/shared && rm -r prefix && out/fixed"])
        .ok();
}
