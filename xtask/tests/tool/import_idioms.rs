//! `import`, on the ways in which real projects make files, link and test.

use crate::import::{cmake_project, import, installed};
use crate::sandbox::*;

/// Fails unless it can open the file that its argument names.
const OPENS: &str =
    "#include <stdio.h>\nint main(int n, char **words) { return !fopen(words[1], \"r\"); }";

/// Returns how many tests there are, all of which must pass under both ctest and cacl.
fn passes_under_both(project: &Sandbox) -> usize {
    let results = project.cacl(&["check"]).ok().results();
    assert!(results.iter().all(|result| result.starts_with("PASS")), "{results:?}");
    let summary = format!("0 tests failed out of {}", results.len());
    project
        .tool("sh", &["-c", "cmake -B out && cmake --build out && cd out && ctest"])
        .ok()
        .says(&summary);
    results.len()
}

#[test]
fn a_language_that_only_a_sub_directory_enables_is_imported() {
    let inner = "enable_language(CXX)\nadd_library(l l.cpp)\ntarget_compile_definitions(l PUBLIC N=0)\n\
        target_compile_options(l PUBLIC -fno-rtti)\nadd_executable(a a.cpp)\ntarget_link_libraries(a l)\nadd_test(a a)";
    let main = "#ifdef __GXX_RTTI\n#error\n#endif\nextern int l; int main() { return l + N; }";
    let files = [("s/CMakeLists.txt", inner), ("s/l.cpp", "int l;"), ("s/a.cpp", main)];
    let project = cmake_project("add_subdirectory(s)", &files);
    import(&project, &[]).0.never_says("not carried over");
    assert_eq!(passes_under_both(&project), 1);
}

#[test]
fn kernels_that_cmake_turns_into_code_keep_following_their_sources() {
    let lists = r##"
        file(READ first.cl TEXT)
        configure_file(first.h.in first.h @ONLY)
        add_custom_command(OUTPUT ${PROJECT_SOURCE_DIR}/second.c DEPENDS second.cl VERBATIM
          COMMAND sed "s/.*/char *second = \"&\";/" second.cl > ${PROJECT_SOURCE_DIR}/second.c
          WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        add_custom_command(OUTPUT third.h DEPFILE third.d
          COMMAND cc -E -P -x c -MD -MF third.d -MT third.h ${PROJECT_SOURCE_DIR}/third.cl -o third.h)
        set_source_files_properties(a.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/third.h)
        file(RELATIVE_PATH up ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
        file(WRITE ${PROJECT_BINARY_DIR}/fourth.c "#include \"${up}/fourth.cl\"")
        add_executable(a a.c second.c ${PROJECT_BINARY_DIR}/fourth.c)
        set_target_properties(a PROPERTIES UNITY_BUILD ON)
        target_include_directories(a PRIVATE ${PROJECT_BINARY_DIR})
    "##;
    let main = "#include <stdio.h>\n#include \"first.h\"\n#include \"third.h\"\nextern char *second; extern int fourth;\n\
        int main(void) { printf(\"%s %s %d %d\", first, second, third, fourth); }";
    let files = [
        ("first.cl", "one\n"),
        ("first.h.in", "char *first = R\"(@TEXT@)\";"),
        ("second.cl", "two"),
        ("third.cl", "#include \"inner.cl\""),
        ("inner.cl", "int third = 3;"),
        ("fourth.cl", "int fourth = 4;"),
        ("a.c", main),
    ];
    let project = cmake_project(lists, &files);
    let (run, manifest) = import(&project, &[]);
    run.never_says("first.h").never_says("left out");
    assert!(!manifest.contains("CMakeFiles") && !manifest.contains("../"));
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "one\n two 3 4");
    project.write("first.cl", "1");
    project.write("second.cl", "2");
    project.write("inner.cl", "int third = 33;");
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "1 2 33 4");
}

#[test]
fn tests_find_the_scripts_programs_and_files_that_cmake_leaves_for_them() {
    let lists = r#"
        add_subdirectory(src)
        add_executable(broken EXCLUDE_FROM_ALL broken.c)
        add_subdirectory(tests)
    "#;
    let sources = r#"
        add_executable(opens opens.c)
        add_library(plugin MODULE opens.c)
        set_target_properties(plugin PROPERTIES PREFIX "")
        add_custom_command(TARGET opens POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:opens> ${PROJECT_BINARY_DIR}/twin)
    "#;
    let tests = r#"
        configure_file(run.sh run.sh)
        add_test(inherits_mode ./run.sh)
        configure_file(run.in given.sh FILE_PERMISSIONS OWNER_READ OWNER_EXECUTE)
        add_test(given_mode ./given.sh)
        add_test(NAME plugin COMMAND opens ../src/plugin.so)
        add_test(NAME twin COMMAND ${PROJECT_BINARY_DIR}/twin /dev/null)
        file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/results)
        add_test(NAME writes COMMAND sh -c "sleep 0.3 && touch results/image.pgm")
        add_test(NAME reads COMMAND opens results/image.pgm)
        file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/input.dat "1 2 3")
        add_executable(fixed fixed.c)
        add_test(fixed fixed)
    "#;
    let (script, fixed) = ("../src/opens /dev/null", OPENS.replace("words[1]", "\"input.dat\""));
    let files = [
        ("broken.c", "?"),
        ("src/CMakeLists.txt", sources),
        ("src/opens.c", OPENS),
        ("tests/CMakeLists.txt", tests),
        ("tests/run.in", &format!("#!/bin/sh\n{script}")),
        ("tests/fixed.c", &fixed),
    ];
    let project = cmake_project(lists, &files);
    project.script("tests/run.sh", script);
    import(&project, &[]).0.never_says("left out");
    project.cacl(&["check", "inherits_mode"]).ok();
    assert_eq!(passes_under_both(&project), 7);
}

#[test]
fn order_variables_and_inverted_patterns_mean_what_they_do_in_ctest() {
    let lists = r#"
        add_test(NAME later COMMAND test -f made)
        add_test(NAME skips COMMAND sh -c "sleep 0.3 && touch made && exit 77")
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
        set_tests_properties(later PROPERTIES DEPENDS skips)
        add_test(NAME quiet COMMAND sh -c "echo fine && exit 1")
        set_tests_properties(quiet PROPERTIES WILL_FAIL ON PASS_REGULAR_EXPRESSION oops)
        add_test(NAME cl COMMAND sh -c "test $ONE/$TWO = x:y/2")
        set_tests_properties(cl PROPERTIES ENVIRONMENT ONE=y
          ENVIRONMENT_MODIFICATION "ONE=path_list_prepend:x;TWO=path_list_append:2;PATH=path_list_append:none")
    "#;
    let project = cmake_project(lists, &[]);
    import(&project, &[]).0.says("the check `cl-2`").says("`cl` changes an inherited variable");
    let results = project.cacl(&["check", "-j2"]).ok().results();
    assert_eq!(results, ["PASS cl-2", "PASS later", "PASS quiet", "SKIP skips"]);
    project.tool("sh", &["-c", "cmake -B out && cd out && ctest"]).ok();
}

#[test]
fn discovered_tests_keep_their_properties() {
    let lists = "enable_language(CXX)\nfind_package(GTest REQUIRED)\ninclude(GoogleTest)\nadd_executable(unit unit.cpp)\n\
        target_link_libraries(unit GTest::gtest_main)\ngtest_discover_tests(unit PROPERTIES ENVIRONMENT WORD=1 LABELS quick TIMEOUT 90)";
    let source = "#include <gtest/gtest.h>\nTEST(Has, Word) { ASSERT_TRUE(getenv(\"WORD\")); }";
    let project = cmake_project(lists, &[("unit.cpp", source)]);
    let (run, manifest) = import(&project, &[]);
    run.never_says("not carried over");
    assert!(manifest.contains("timeout = 90"));
    assert_eq!(project.cacl(&["check", "quick"]).ok().results(), ["PASS unit/Has.Word"]);
}

#[test]
fn archives_that_need_each_other_link_and_a_projects_own_libopencl_is_built() {
    let lists = "add_library(a a.c back.c)\nadd_library(b b.c)\ntarget_link_libraries(a b)\ntarget_link_libraries(b a)\n\
        add_executable(app app.c)\ntarget_link_libraries(app a)\nadd_test(app app)\nadd_subdirectory(layer)\nadd_dependencies(app OpenCL)";
    let files = [
        ("a.c", "int b(void); int a(void) { return b(); }"),
        ("b.c", "int back(void); int b(void) { return back(); }"),
        ("back.c", "int back(void) { return 0; }"),
        ("app.c", "int a(void); int main(void) { return a(); }"),
        ("layer/CMakeLists.txt", "add_library(OpenCL SHARED ../back.c)"),
    ];
    let project = cmake_project(lists, &files);
    import(&project, &[]).0.never_says("not carried over");
    assert_eq!(passes_under_both(&project), 1);
    assert!(project.has("build/lib/libOpenCL.so"));
}

#[test]
fn programs_are_installed_as_programs_and_what_is_left_out_is_listed() {
    let lists = "install(PROGRAMS tool.py TYPE BIN)\ninstall(DIRECTORY DESTINATION var/empty)\n\
        file(WRITE ${PROJECT_SOURCE_DIR}/stamp.h \"\")\ninclude(CPack)";
    let project = cmake_project(lists, &[("tool.py", "#!/bin/sh\necho ran")]);
    let notes = ["5: the empty directory var/empty", "6: CMake wrote stamp.h among", "7: CPack"];
    notes.iter().fold(import(&project, &[]).0, |run, it| run.says(&format!("CMakeLists.txt:{it}")));
    project.cacl(&["install", "--prefix", "prefix", "--component", "project"]).ok();
    assert_eq!(installed(&project, "prefix"), ["bin/tool.py", "share/cacl/installed/demo.json"]);
    project.tool("prefix/bin/tool.py", &[]).ok().says("ran");
}

#[test]
fn like_targets_become_one_entry_across_directories_and_as_a_product() {
    let lists = r#"
        file(GLOB_RECURSE sources tests/*.c)
        foreach(source ${sources})
          get_filename_component(name ${source} NAME_WE)
          add_executable(test_${name} ${source})
        endforeach()
        foreach(type float double char)
          foreach(width 2 4 8)
            add_executable(sum_${type}_${width} sum.c)
            target_compile_definitions(sum_${type}_${width} PRIVATE TYPE=${type} WIDTH=${width})
          endforeach()
        endforeach()
    "#;
    let sum = "#include <stdio.h>\nint main(void) { printf(\"%zu\", sizeof(TYPE) * WIDTH); }";
    let project = cmake_project(lists, &[("sum.c", sum)]);
    for name in ["one/a", "one/b", "two/c", "two/d", "three/e"] {
        project.write(&format!("tests/{name}.c"), EMPTY_MAIN);
    }
    let (_, manifest) = import(&project, &[]);
    assert_eq!(manifest.matches("[[executable]]").count(), 2);
    project.cacl(&["build"]).ok();
    assert_eq!(installed(&project, "build/bin").len(), 5 + 9);
    assert_eq!(project.output_of("sum_double_4"), "32");
}

#[test]
fn custom_commands_get_the_words_that_the_shell_gave_them() {
    let lists = r#"
        set(both one two)
        add_custom_target(words ALL VERBATIM # a comment (with "marks
          COMMAND sh -c [=[printf '<%s>' "$@" > words.txt; true]=] sh ${both} "${both}")
        add_custom_target(unquoted ALL COMMAND printf %s -DNAME="value" > unquoted.txt)
        add_custom_target(kernels ALL COMMAND cp ${PROJECT_SOURCE_DIR}/kernels/*.cl ${PROJECT_BINARY_DIR})
    "#;
    let project = cmake_project(lists, &[("kernels/a.cl", "a"), ("kernels/b.cl", "b")]);
    assert!(import(&project, &[]).1.contains("files = [\"kernels/*.cl\"]"));
    project.cacl(&["build"]).ok();
    project.tool("sh", &["-c", "cmake -B out && cmake --build out"]).ok();
    assert_eq!(project.read("build/words.txt"), "<one><two><one;two>");
    for file in ["words.txt", "unquoted.txt", "a.cl", "b.cl"] {
        assert_eq!(project.read(&format!("build/{file}")), project.read(&format!("out/{file}")));
    }
}

#[test]
fn an_output_directory_among_the_sources_moves_to_the_build_directory() {
    let lists = r#"
        set(EXECUTABLE_OUTPUT_PATH ${PROJECT_SOURCE_DIR}/bin)
        set(LIBRARY_OUTPUT_PATH ${PROJECT_SOURCE_DIR}/lib)
        add_library(l SHARED l.c)
        add_executable(opens opens.c)
        target_link_libraries(opens l)
        add_custom_command(TARGET opens POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/built.cl $<TARGET_FILE_DIR:opens>)
        configure_file(configured.cl ${EXECUTABLE_OUTPUT_PATH} COPYONLY)
        foreach(name built configured kept)
          add_test(NAME ${name} COMMAND opens ${name}.cl WORKING_DIRECTORY ${EXECUTABLE_OUTPUT_PATH})
        endforeach()
        add_test(by_path ${EXECUTABLE_OUTPUT_PATH}/opens /dev/null)
    "#;
    let files = [
        ("l.c", "int l;"),
        ("opens.c", OPENS),
        ("built.cl", ""),
        ("configured.cl", ""),
        ("bin/kept.cl", ""),
    ];
    let project = cmake_project(lists, &files);
    let (run, manifest) = import(&project, &[]);
    run.says("CMakeLists.txt:5: what CMake built in bin/").never_says("left out");
    assert!(!manifest.contains("rpath") && !manifest.contains("cmake"));
    project.cacl(&["build"]).ok();
    assert_eq!(installed(&project, "build/bin"), ["built.cl", "configured.cl", "kept.cl", "opens"]);
    assert!(!project.has("bin/built.cl"));
    assert_eq!(passes_under_both(&project), 4);
}

#[test]
fn targets_whose_files_share_a_name_are_built_and_installed_apart() {
    let inner = |name: &str| {
        format!(
            "add_library({name}_util SHARED util.c)\nadd_executable({name} ../main.c)\ntarget_link_libraries({name} {name}_util)\n\
            set_target_properties({name}_util PROPERTIES OUTPUT_NAME util)\nset_target_properties({name} PROPERTIES OUTPUT_NAME main)\n\
            install(TARGETS {name}_util)\ninstall(TARGETS {name} DESTINATION share/examples/{name})"
        )
    };
    let files = [
        ("main.c", "extern int code; int main(void) { return code; }"),
        ("one/CMakeLists.txt", &inner("one")),
        ("one/util.c", "int code = 1;"),
        ("two/CMakeLists.txt", &inner("two")),
        ("two/util.c", "int code = 2;"),
    ];
    let project = cmake_project("add_subdirectory(one)\nadd_subdirectory(two)", &files);
    let (run, _) = import(&project, &["-DCMAKE_C_COMPILER=cc"]);
    run.says("`one_util` is built as libone_util").says("give cacl -DCMAKE_C_COMPILER=cc");
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    project.cacl(&["clean"]).ok();
    project.tool("prefix/share/examples/one/main", &[]).exits(1);
    project.tool("prefix/share/examples/two/main", &[]).exits(2);
}

#[test]
fn sources_beside_the_project_are_relative_however_near_the_root_it_lies() {
    let [project, common] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let name = common.path().file_name().unwrap().to_str().unwrap();
    let lists = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_executable(a ../{name}/a.c)"
    );
    std::fs::write(project.path().join("CMakeLists.txt"), lists).unwrap();
    std::fs::write(common.path().join("a.c"), EMPTY_MAIN).unwrap();
    let run = Sandbox::empty().cacl(&["import", "--dry-run", project.path().to_str().unwrap()]);
    run.ok().says(&format!("sources = [\"../{name}/a.c\"]")).never_says("this machine");
}
