//! `[[dependency]]`: system packages and source trees.

use crate::sandbox::*;

const USER: &str =
    "#include <stdio.h>\n#include <answer.h>\nint main(void) { printf(\"%d\", answer() + EXTRA); }";
const HEADER: &str = "int answer(void);";

fn user(dependency: &str) -> Sandbox {
    let manifest = format!("[[dependency]]\nname = 'dep'\n{dependency}\n")
        + &executable("a", "libraries = 'dep'");
    Sandbox::new(&manifest, &[("a.c", USER)])
}

fn write_cmake_tree(project: &Sandbox, top: &str) {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(answer C CXX)\nadd_library(inner STATIC inner.cpp)\n\
        add_library(answer answer.c)\nset_target_properties(answer PROPERTIES VERSION 2.1.0 SOVERSION 2)\n\
        target_link_libraries(answer PRIVATE inner)\ntarget_include_directories(answer PUBLIC ${CMAKE_SOURCE_DIR}/inc)\n\
        target_compile_definitions(answer INTERFACE EXTRA=2)\nadd_executable(broken broken.c)";
    project.write("dep/CMakeLists.txt", lists.replace("CMAKE_SOURCE_DIR", top));
    project.write("dep/inner.cpp", "extern \"C\" int inner() { return *new int(40); }");
    project.write("dep/answer.c", "int inner(void); int answer(void) { return inner(); }");
    project.write("dep/inc/answer.h", HEADER);
    project.write("dep/broken.c", "?");
}

#[test]
fn system_packages_are_found_by_pkg_config_or_cmake_with_versions_and_components() {
    let project = user("pkg-config = 'answer'\nversion = '2.0...<3'");
    project.write("sys/answer.c", "int answer(void) { return 40; }");
    project.write("sys/include/answer.h", HEADER);
    project.tool("cc", &["-shared", "-fPIC", "sys/answer.c", "-o", "sys/libanswer.so"]).ok();
    project.write("sys/answer.pc", "Name: a\nDescription: a\nVersion: 2.1\nCflags: -I${pcfiledir}/include -DEXTRA=1\nLibs: -L${pcfiledir} -Wl,-rpath,${pcfiledir} -lanswer");
    project.cacl(&["build"]).exits(1).says("ca.toml:3: error: pkg-config cannot provide");
    project.cacl_with(&[("PKG_CONFIG_PATH", "sys")], &["build"]).ok();
    assert_eq!(Run::of(project.command("build/bin/a", &[]).current_dir("/")).ok().stdout, "41");

    let config = "add_library(Answer::core SHARED IMPORTED)\nset_target_properties(Answer::core PROPERTIES\n\
        IMPORTED_LOCATION \"${CMAKE_CURRENT_LIST_DIR}/libanswer.so\" INTERFACE_COMPILE_DEFINITIONS EXTRA=2\n\
        INTERFACE_INCLUDE_DIRECTORIES \"${CMAKE_CURRENT_LIST_DIR}/include\")\nadd_library(Answer::other INTERFACE IMPORTED)\n\
        set_target_properties(Answer::other PROPERTIES INTERFACE_LINK_LIBRARIES no-such-library)";
    project.write("sys/AnswerConfig.cmake", config);
    project.write("sys/AnswerConfigVersion.cmake", "set(PACKAGE_VERSION 2.1)\nif(PACKAGE_FIND_VERSION VERSION_LESS 3)\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\nendif()");
    let build = |keys: &str, variables: &[(&str, &str)]| {
        project.manifest(
            &(format!("[[dependency]]\nname = 'dep'\ncmake = 'Answer'\n{keys}\n")
                + &executable("a", "libraries = 'dep'")),
        );
        project.cacl_with(variables, &["build", "-DCMAKE_PREFIX_PATH=sys"])
    };
    build("version = '3'", &[]).exits(1).says("CMake cannot provide `Answer`").says("2.1");
    build("targets = 'Answer::cor'", &[]).exits(1).says("Answer::core");
    build("version = '2'\ncomponents = 'core'", &[]).ok();
    assert_eq!(project.output_of("a"), "42");
    project.script("broken/cmake", "exit 1");
    let path = format!("{}:{}", project.text_path("broken"), std::env::var("PATH").unwrap());
    build("version = '2'\ncomponents = 'core'", &[("PATH", &path)]).ok().says("nothing to do");
}

#[test]
fn an_optional_dependency_is_a_condition_and_threads_and_openmp_are_one_word() {
    let manifest = "[[dependency]]\nname = 'absent'\npkg-config = 'no-such-module'\noptional = true\n[[dependency]]\nname = 'openmp'\noptional = true\n".to_owned()
        + &executable("a", "libraries = ['absent', 'threads', 'openmp']\ndefines = { when = 'openmp && !absent', then = 'N=3', else = 'N=1' }");
    let main = "#include <stdio.h>\nint main(void) { int n = 0;\n#pragma omp parallel num_threads(N) reduction(+: n)\nn++;\nprintf(\"%d\", n * _REENTRANT); }";
    let project = Sandbox::new(&manifest, &[("a.c", main)]);
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "3");
    project.cacl(&["build", "-Dopenmp=OFF", "-v"]).ok().never_says("-fopenmp");
    assert_eq!(project.output_of("a"), "1");
}

#[test]
fn a_tree_with_a_manifest_keeps_its_own_names_options_and_generated_files() {
    let project = user(
        "path = 'dep'\noptions = { BASE = 40, SHARED = '{option:SHARED}' }\n[options]\nSHARED = false\n[[configure]]\noutput = 'config.h'\ntext = '#define EXTRA 2'",
    );
    project.write("a.c", format!("#include \"config.h\"\n{USER}"));
    let inner = "project.name = 'dep'\noptions = { BASE = 0, SHARED = false }\n[[configure]]\noutput = 'config.h'\ntext = '#define BASE {option:BASE}'\n\
        [[library]]\nname = 'a'\nkind = { when = 'SHARED', then = 'shared', else = 'static' }\nversion = '1.0'\nsources = 'answer.c'\npublic-includes = 'inc'\n"
        .to_owned()
        + &executable("broken", "")
        + &check("theirs", "false", "");
    project.write("dep/ca.toml", inner);
    project.write("dep/broken.c", "?");
    project.write("dep/inc/answer.h", HEADER);
    let source = "#include <CL/cl.h>\n#include \"config.h\"\nint answer(void) { cl_uint n; return BASE + clGetPlatformIDs(0, 0, &n); }";
    project.write("dep/answer.c", source);
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "42");
    project.cacl(&["build"]).ok().says("nothing to do");
    project.cacl(&["check"]).exits(3);
    project.write("dep/answer.c", source.replace("BASE +", "2 * BASE +"));
    project.cacl(&["install", "--prefix", "prefix", "-DSHARED=ON"]).ok();
    project.cacl(&["clean"]).ok();
    project.tool("prefix/bin/a", &[]).ok().says("82");

    project.write("dep/ca.toml", "project.name = 'dep'\n[[dependency]]\nname = 'up'\npath = '..'\n[[library]]\nname = 'l'\nkind = 'interface'\nlibraries = 'up'");
    project.manifest(
        &("[[dependency]]\nname = 'dep'\npath = 'dep'\n".to_owned()
            + &executable("a", "libraries = 'dep'")),
    );
    project.cacl(&["build"]).exits(2).says("depends on itself");
}

#[test]
fn a_cmake_tree_is_built_once_and_again_when_it_changes() {
    let project = user("path = 'dep'\ntargets = 'answer'");
    write_cmake_tree(&project, "CMAKE_SOURCE_DIR");
    project.cacl(&["build", "--dry-run"]).ok().says("not configured yet");
    assert!(!project.has("build"));
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "42");
    project.cacl(&["build"]).ok().says("nothing to do").never_says("configure");
    project.write("dep/inner.cpp", "extern \"C\" int inner() { return 50; }");
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "52");
}

#[test]
fn a_git_commit_is_fetched_once_and_its_shared_libraries_are_installed() {
    let project = Sandbox::empty();
    write_cmake_tree(&project, "PROJECT_SOURCE_DIR");
    let script = "cd dep; g() { git -c user.name=t -c user.email=t@example.invalid \"$@\"; }; g init -q; g add .; g commit -qm one\n\
        git rev-parse HEAD; echo '?' > answer.c; g commit -qam two";
    let commit = project.tool("sh", &["-ec", script]).ok().stdout;
    let manifest = |commit: &str| {
        let url = format!("file://{}", project.text_path("dep"));
        let entry = format!(
            "[[dependency]]\nname = 'answer'\ngit = '{url}'\ncommit = '{commit}'\noptions.BUILD_SHARED_LIBS = true\n"
        );
        project.manifest(
            &(entry
                + &executable("a", "libraries = 'answer'")
                + &check("c", "test -f \"$H\"", "env.H = '{dependency:answer}/inc/answer.h'")),
        );
    };
    project.write("a.c", USER);
    let cache = project.text_path("cache");
    let cacl = |args: &[&str]| project.cacl_with(&[("XDG_CACHE_HOME", &cache)], args);
    manifest("main");
    cacl(&["build"]).exits(2).says("full hash");
    manifest(&"0".repeat(40));
    cacl(&["build"]).exits(2).says("cannot fetch");
    manifest(commit.trim());
    cacl(&["check"]).ok().says("fetch file://");
    std::fs::remove_dir_all(project.path("dep")).unwrap();
    cacl(&["clean"]).ok();
    cacl(&["install", "--prefix", "prefix"]).ok().never_says("fetch");
    cacl(&["clean"]).ok();
    project.tool("prefix/bin/a", &[]).ok().says("42");
    assert!(project.has("prefix/lib/libanswer.so.2"));
}
