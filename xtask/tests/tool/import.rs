//! `import`, on small CMake projects. The manifest must build, check and install as CMake does.

use crate::sandbox::*;

const START: &str = "cmake_minimum_required(VERSION 3.16)\nproject(demo VERSION 1.2.3 LANGUAGES C)\nenable_testing()\n";
const KERNEL: &str = "kernel void k(global int *x) { x[0] = 1; }\n";

/// `lists` starts on line 4 of CMakeLists.txt.
pub fn cmake_project(lists: &str, files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::empty();
    project.write("CMakeLists.txt", format!("{START}{lists}"));
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
}

/// Returns what `import` said, and the manifest, which holds nothing of this machine.
pub fn import(project: &Sandbox, cmake_args: &[&str]) -> (Run, String) {
    let run = project
        .cacl(&[&["import", ".", "--"], cmake_args].concat())
        .ok()
        .never_says("needs an edit");
    let manifest = project.read("ca.toml");
    println!("{manifest}\n{}", run.all);
    assert!(
        !manifest.contains("/tmp") && !manifest.contains("/usr") && !manifest.contains("projét")
    );
    (run, manifest)
}

pub fn installed(project: &Sandbox, prefix: &str) -> Vec<String> {
    let listing =
        project.tool("find", &[prefix, "!", "-type", "d", "-printf", "%P\\n"]).ok().stdout;
    let mut paths: Vec<_> = listing.lines().map(String::from).collect();
    paths.sort();
    paths
}

#[test]
fn targets_keep_their_usage_requirements_and_install_what_cmake_does() {
    let lists = r#"
        find_package(OpenCL REQUIRED)
        find_package(Threads REQUIRED)
        include(GNUInstallDirs)
        add_compile_options(-Wall)
        add_compile_definitions(CL_TARGET_OPENCL_VERSION=120)
        add_library(api INTERFACE)
        target_include_directories(api INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
        add_library(parts OBJECT src/part.c)
        target_compile_definitions(parts PUBLIC ONLY_IN_PARTS)
        set_target_properties(parts PROPERTIES POSITION_INDEPENDENT_CODE ON)
        add_library(core SHARED src/core/a.c src/core/b.c $<TARGET_OBJECTS:parts>)
        add_library(demo::core ALIAS core)
        set_target_properties(core PROPERTIES VERSION 2.0.1 SOVERSION 2 OUTPUT_NAME demo)
        target_compile_definitions(core PUBLIC $<$<PLATFORM_ID:Linux>:OUTER=3> PRIVATE INNER=4 INTERFACE USER)
        target_link_libraries(core PUBLIC api OpenCL::OpenCL PRIVATE m Threads::Threads)
        set_source_files_properties(src/core/b.c PROPERTIES COMPILE_DEFINITIONS OWN=5)
        foreach(name one two three)
          add_executable(sample_${name} samples/${name}.c)
          target_link_libraries(sample_${name} demo::core)
          target_compile_definitions(sample_${name} PRIVATE "DATA=\"${PROJECT_SOURCE_DIR}/data {target:x}\"")
          add_test(NAME ${name} COMMAND sample_${name})
          install(TARGETS sample_${name} COMPONENT samples)
        endforeach()
        add_executable(broken EXCLUDE_FROM_ALL broken.c)
        install(TARGETS core)
        install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} FILES_MATCHING PATTERN *.h)
        install(FILES broken.c DESTINATION share/demo RENAME example.c)
    "#;
    let sample = "#include <CL/cl.h>\n#include <stdio.h>\n#include <demo/api.h>\n#if !defined USER || defined INNER || CL_TARGET_OPENCL_VERSION != 120\n#error\n#endif\n\
        int main(void) { cl_uint n = 0; clGetPlatformIDs(0, 0, &n); puts(DATA); return a() + OUTER + n != 19; }";
    let files = [
        ("include/demo/api.h", "int a(void);"),
        ("include/demo/notes.txt", ""),
        ("src/part.c", "int part = 6;"),
        (
            "src/core/a.c",
            "#if defined USER || defined OWN || defined ONLY_IN_PARTS\n#error\n#endif\nextern int part, b; int a(void) { return INNER + b + part; }",
        ),
        ("src/core/b.c", "int b = OWN;"),
        ("samples/one.c", sample),
        ("samples/two.c", sample),
        ("samples/three.c", sample),
        ("broken.c", "?"),
    ];
    let project = cmake_project(lists, &files);
    let (run, manifest) = import(&project, &[]);
    run.never_says("not carried over");
    for expected in [
        "install-link = \"loader\"",
        "target-version = 120",
        "for-each = \"samples/*.c\"",
        "flags = [\"-Wall\"]",
        "\"threads\"",
        "public-defines = [\"OUTER=3\"]",
    ] {
        assert_eq!(manifest.matches(expected).count(), 1, "{expected}");
    }
    assert_eq!(project.cacl(&["check"]).ok().results(), ["PASS one", "PASS three", "PASS two"]);
    assert_eq!(project.output_of("sample_one"), project.text_path("data {target:x}\n"));

    project.cacl(&["install", "--prefix", "ours", "--component", "project,samples"]).ok();
    project.tool("sh", &["-c", "cmake -B out -DCMAKE_INSTALL_LIBDIR=lib && cmake --build out && cmake --install out --prefix theirs"]).ok();
    let mut ours = installed(&project, "ours");
    ours.retain(|path| {
        !["lib/cmake", "lib/pkgconfig", "share/cacl"].iter().any(|own| path.starts_with(own))
    });
    assert_eq!(ours, installed(&project, "theirs"));
}

#[test]
fn generated_configured_and_copied_files_follow_their_inputs() {
    let lists = r#"
        include(CheckIncludeFile)
        include(CheckCCompilerFlag)
        check_include_file(stdint.h HAVE_STDINT_H)
        check_include_file(no_such.h HAVE_NO_SUCH_H)
        check_c_compiler_flag(-Wshadow TAKES_SHADOW)
        if(TAKES_SHADOW)
          add_compile_options(-Wshadow)
        endif()
        set(GREETING "hello; world")
        configure_file(config.h.in config.h)
        configure_file(demo.txt.in demo.txt @ONLY)
        install(FILES ${PROJECT_BINARY_DIR}/demo.txt DESTINATION share)
        add_executable(tool tool.c)
        add_custom_command(OUTPUT table.c COMMAND tool > table.c)
        add_custom_command(OUTPUT gen/number.h DEPENDS number.txt VERBATIM
          COMMAND ${CMAKE_COMMAND} -E make_directory gen
          COMMAND cat ${PROJECT_SOURCE_DIR}/number.txt | sed "s/^/#define NUMBER /" > gen/number.h)
        add_custom_target(headers DEPENDS gen/number.h)
        add_executable(app app.c table.c)
        add_dependencies(app headers)
        target_include_directories(app PRIVATE ${PROJECT_BINARY_DIR})
        add_test(app app)
        add_subdirectory(first)
        add_subdirectory(second)
    "#;
    let inner = |copy: &str| {
        format!(
            "get_filename_component(name . ABSOLUTE)\nget_filename_component(name ${{name}} NAME)\nadd_executable(${{name}} ../reader.c)\n{copy}\n\
            add_test(NAME ${{name}} COMMAND ${{name}})\nset_tests_properties(${{name}} PROPERTIES PASS_REGULAR_EXPRESSION ${{name}})"
        )
    };
    let app = "#include <stdio.h>\n#include \"config.h\"\n#include \"gen/number.h\"\nextern int table;\n\
        int main(void) { printf(\"%s %s %d %d %d\", GREETING, VERSION, HAVE_STDINT_H + HAVE_NO_SUCH_H, NUMBER, table); }";
    let files = [
        (
            "config.h.in",
            "#cmakedefine01 HAVE_STDINT_H\n#cmakedefine01 HAVE_NO_SUCH_H\n#define GREETING \"${GREETING}\"\n#define VERSION \"@PROJECT_VERSION@\"\n",
        ),
        ("demo.txt.in", "@CMAKE_INSTALL_PREFIX@ ${stays}"),
        ("tool.c", "#include <stdio.h>\nint main(void) { puts(\"int table = 7;\"); }"),
        ("number.txt", "5\n"),
        ("app.c", app),
        (
            "reader.c",
            "#include <stdio.h>\nint main(void) { char text[99]; puts(fgets(text, 99, fopen(\"k.cl\", \"r\"))); }",
        ),
        ("first/CMakeLists.txt", &inner("file(COPY k.cl DESTINATION .)")),
        ("first/k.cl", "// first"),
        (
            "second/CMakeLists.txt",
            &inner(
                "add_custom_command(TARGET second POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/k.cl $<TARGET_FILE_DIR:second>)",
            ),
        ),
        ("second/k.cl", "// second"),
    ];
    let project = cmake_project(lists, &files);
    let (run, manifest) = import(&project, &[]);
    run.never_says("not carried over");
    assert!(
        manifest.contains("header = \"no_such.h\"")
            && manifest.contains("then = \"-Wshadow\"")
            && !manifest.contains("cmake")
    );
    assert_eq!(project.cacl(&["check"]).ok().results(), ["PASS app", "PASS first", "PASS second"]);
    project.write("number.txt", "6\n");
    project.write("second/k.cl", "// changed");
    project.cacl(&["check", "-v"]).exits(1).says("hello; world 1.2.3 1 6 7").says("failed: second");
    assert!(project.has("build/second/second"));
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    assert_eq!(project.read("prefix/share/demo.txt"), project.text_path("prefix ${stays}"));
}

#[test]
fn tests_end_as_they_do_under_ctest() {
    let lists = r#"
        function(script name text)
          add_test(NAME ${name} COMMAND sh -c "${text}")
          if(ARGN)
            set_tests_properties(${name} PROPERTIES ${ARGN})
          endif()
        endfunction()
        script(fails "exit 3" LABELS red)
        script(will_fail "exit 3" WILL_FAIL ON)
        script(pattern "echo 'a{2}' && echo z && exit 1" PASS_REGULAR_EXPRESSION "^a{2}.*[]z]")
        script(anchored "echo first && echo second" PASS_REGULAR_EXPRESSION "^second")
        script(bad_word "echo oops" FAIL_REGULAR_EXPRESSION "o+ps")
        script(skips "exit 77" SKIP_RETURN_CODE 77)
        script(slow "sleep 600" TIMEOUT 0.2)
        script(disabled "exit 1" DISABLED ON)
        script(place "test -f CMakeLists.txt -a $WORD = x" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" ENVIRONMENT WORD=x)
        script(tidy "rm made" FIXTURES_CLEANUP data)
        script(use "test -f made" FIXTURES_REQUIRED data)
        script(make "touch made" FIXTURES_SETUP data)
    "#;
    let project = cmake_project(lists, &[]);
    import(&project, &[]);
    let results = project.cacl(&["check"]).exits(1).results();
    let expected = [
        "FAIL anchored",
        "FAIL bad_word",
        "FAIL fails",
        "PASS make",
        "PASS pattern",
        "PASS place",
        "PASS tidy",
        "PASS use",
        "SKIP skips",
        "TIMEOUT slow",
        "XFAIL will_fail",
    ];
    assert_eq!(results, expected);
    project
        .tool("sh", &["-c", "cmake -B out && cd out && ctest"])
        .exits(8)
        .says("4 tests failed out of 11");
    assert_eq!(project.cacl(&["check", "red"]).exits(1).results(), ["FAIL fails"]);
}

#[test]
fn packages_and_fetched_trees_become_dependencies_by_name() {
    let lists = r#"
        find_package(Answer 2 REQUIRED)
        find_package(PkgConfig REQUIRED)
        pkg_check_modules(EXTRA REQUIRED IMPORTED_TARGET extra>=1.0)
        include(FetchContent)
        FetchContent_Declare(fetched GIT_REPOSITORY "${PROJECT_SOURCE_DIR}/upstream" GIT_TAG v1)
        FetchContent_MakeAvailable(fetched)
        add_executable(app app.c)
        target_link_libraries(app Answer::Answer PkgConfig::EXTRA half)
        add_test(NAME app COMMAND app)
    "#;
    let config = "add_library(Answer::Answer INTERFACE IMPORTED)\nset_target_properties(Answer::Answer PROPERTIES INTERFACE_COMPILE_DEFINITIONS ANSWER=42)";
    let files = [
        ("sys/AnswerConfig.cmake", config),
        (
            "sys/AnswerConfigVersion.cmake",
            "set(PACKAGE_VERSION 2.1)\nset(PACKAGE_VERSION_COMPATIBLE TRUE)",
        ),
        ("sys/extra.pc", "Name: e\nDescription: e\nVersion: 1.0\nCflags: -DEXTRA=1\nLibs: -lm"),
        ("upstream/CMakeLists.txt", "add_library(half half.c)"),
        ("upstream/half.c", "int half = 21;"),
        ("app.c", "extern int half; int main(void) { return 2 * half * EXTRA != ANSWER; }"),
    ];
    let project = cmake_project(lists, &files);
    let script = "cd upstream; git init -q; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm one; git tag v1; git rev-parse HEAD";
    let commit = project.tool("sh", &["-ec", script]).ok().stdout;
    let (sys, cache) = (project.text_path("sys"), project.text_path("cache"));
    let variables = [("PKG_CONFIG_PATH", &*sys), ("XDG_CACHE_HOME", &cache)];
    project
        .cacl_with(&variables, &["import", ".", "--", &format!("-DCMAKE_PREFIX_PATH={sys}")])
        .ok();
    let manifest = project.read("ca.toml");
    for expected in [
        "cmake = \"Answer\"\nversion = \"2\"",
        "pkg-config = \"extra >= 1.0\"",
        "git = \"upstream\"",
        commit.trim(),
    ] {
        assert!(manifest.contains(expected), "{expected} is not in\n{manifest}");
    }
    assert!(
        !manifest.contains("ANSWER=") && !manifest.contains("EXTRA=") && !manifest.contains("/tmp"),
        "{manifest}"
    );
    assert_eq!(project.cacl_with(&variables, &["check"]).ok().results(), ["PASS app"]);
}

#[test]
fn addcacls_commands_are_recognised() {
    let lists = r#"
        add_ca_configure_file(${PROJECT_SOURCE_DIR}/name.h.in ${PROJECT_BINARY_DIR}/name.h DEFINED WORD=7)
        add_ca_cl_executable(launch launch.c ${PROJECT_BINARY_DIR}/name.h)
        add_ca_library(driver SHARED driver.c)
        add_ca_cl_icd_file(driver NAME mine)
        add_ca_cl_check(small COMMAND launch k.cl k ENVIRONMENT SEED=1 CLEAN ${PROJECT_BINARY_DIR}/x.xml DEPENDS launch)
        add_ca_check(slow NOGLOBAL COMMAND /bin/sh -c "test -f '$<TARGET_FILE:driver>'")
        add_ca_check_group(nightly NOGLOBAL DEPENDS check-ock-small check-ock-slow)
    "#;
    let project = cmake_project(
        lists,
        &[("launch.c", LAUNCH), ("k.cl", KERNEL), ("driver.c", "int d;"), ("name.h.in", "@WORD@")],
    );
    import(&project, &[]).0.never_says("not carried over");
    assert_eq!(project.cacl(&["check"]).ok().results(), ["PASS small"]);
    assert_eq!(project.cacl(&["check", "nightly"]).ok().results(), ["PASS slow", "PASS small"]);
    project.cacl(&["build"]).ok();
    assert!(project.has("build/share/OpenCL/vendors/mine.icd"));
    assert_eq!(project.read("build/generated/name.h"), "7");
}

#[test]
fn what_is_left_out_is_listed_with_its_line_and_nothing_is_overwritten() {
    let lists = "option(FAST \"\" OFF)\nadd_custom_target(docs COMMAND doxygen)\ninstall(CODE \"message(hi)\")\n\
        file(READ k.cl text)\nfile(WRITE ${PROJECT_BINARY_DIR}/k.h \"/* ${text} */\")\n\
        add_executable(a a.c)\ntarget_include_directories(a PRIVATE ${PROJECT_BINARY_DIR})\n\
        add_test(NAME t COMMAND a)\nset_tests_properties(t PROPERTIES REQUIRED_FILES a.c)\nadd_test(NAME lost COMMAND no-such-program)";
    let project = cmake_project(
        lists,
        &[("k.cl", KERNEL), ("a.c", &format!("#include \"k.h\"\n{EMPTY_MAIN}"))],
    );
    let run =
        project.cacl(&["import", ".", "--output", "elsewhere/new.toml", "--", "-DFAST=ON"]).ok();
    let notes = [
        "4: the option FAST is fixed at ON",
        "5: the custom target `docs`",
        "6: this install rule",
        "8: k.h is fixed",
        "11: the test property REQUIRED_FILES",
        "13: the test `lost`",
    ];
    notes.iter().fold(run, |run, note| run.says(&format!("CMakeLists.txt:{note}")));
    project.cacl(&["check", "--manifest-path", "elsewhere/new.toml"]).ok();
    assert_eq!(
        installed(&project, ".").iter().filter(|path| !path.starts_with("elsewhere")).count(),
        3
    );

    project.write("ca.toml", "mine");
    project.cacl(&["import", "."]).exits(2).says("exists already");
    project.cacl(&["import", "--dry-run", "."]).ok().says("[[executable]]");
    assert_eq!(project.read("ca.toml"), "mine");
    project.cacl(&["import", "elsewhere"]).exits(2).says("has no CMakeLists.txt");
    project.write("CMakeLists.txt", format!("{START}message(FATAL_ERROR \"no device\")"));
    project.cacl(&["import", ".", "-o", "other.toml"]).exits(1).says("no device");
    assert!(!project.has("other.toml"));
}
