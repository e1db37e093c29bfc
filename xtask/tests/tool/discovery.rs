//! `discover`, on the real test frameworks.

use crate::runners::RUNNER;
use crate::sandbox::*;

/// Each framework's suite has these cases in this order, under the names that it allows.
const BODIES: [&str; 7] = [
    "LAUNCH(good) LAUNCH(good)",
    "CHECK(1 == 2);",
    "LAUNCH(bad)",
    "",
    "raise(SIGSEGV);",
    "LAUNCH(good)",
    "raise(SIGKILL);",
];
const RESULTS: [(&str, u64); 7] = [
    ("passed", 2),
    ("failed", 0),
    ("failed", 1),
    ("passed", 0),
    ("failed", 0),
    ("passed", 1),
    ("failed", 0),
];
const PRELUDE: &str = r#"#include <csignal>
#include <cstdio>
#include <cstdlib>
extern "C" int run_kernel(const char *, const char *);
#define LAUNCH(name) run_kernel("kernel void good(global int *x) { x[get_global_id(0)] = 1; }" \
                                "kernel void bad(global int *x) { x[16] = 1; }", #name);
"#;

fn cpp_project(framework: &str, head: &str, cases: [String; 7], tail: &str, keys: &str) -> Sandbox {
    let cases: String =
        cases.iter().zip(BODIES).map(|(case, body)| format!("{case} {{ {body} }}\n")).collect();
    let manifest = format!(
        "[[executable]]\nname = 'suite'\nsources = ['suite.cpp', 'runner.c']\nflags = ['-w', '-g0']\n{keys}\n{}",
        checks(framework, "suite")
    );
    Sandbox::new(
        &manifest,
        &[("suite.cpp", &[head, PRELUDE, &cases, tail].concat()), ("runner.c", RUNNER)],
    )
}

fn checks(framework: &str, program: &str) -> String {
    let check = |(name, keys)| {
        format!(
            "[[check]]\nname = '{name}'\ncommand = ['{program}']\ndiscover = '{framework}'\n{keys}\n"
        )
    };
    [("alone", ""), ("shared", "cases-per-process = 50")].map(check).concat()
}

/// Whether or not the cases share a process, each gets its own result, launches and findings.
fn assert_each_case_is_a_check(project: &Sandbox, names: [&str; 7]) -> Run {
    let run = project.cacl(&["check", "--json", "r.json"]).exits(1);
    let report = project.json("r.json");
    for check in ["alone", "shared"] {
        for (index, (name, (status, launches))) in names.iter().zip(RESULTS).enumerate() {
            let name = format!("{check}/{name}");
            let entry = report["checks"].as_array().unwrap().iter().find(|it| it["name"] == *name);
            let entry = entry.unwrap_or_else(|| panic!("no {name} in {}", run.all));
            let findings = entry["findings"].as_array().unwrap().len();
            let expected = (&status.into(), &launches.into(), usize::from(index == 2));
            assert_eq!(
                (&entry["status"], &entry["launches"], findings),
                expected,
                "{name}\n{}",
                run.all
            );
        }
    }
    assert_eq!(run.all.matches("error[out-of-bounds]").count(), 1, "{}", run.all);
    let chosen = format!("shared/{}", names[0]);
    assert_eq!(project.cacl(&["check", &chosen]).ok().results(), [format!("PASS {chosen}")]);
    run
}

const AWKWARD_NAMES: [&str; 7] = [
    "adds, twice [a]b\\\\c",
    "fails",
    "-overruns \\\"x\\\"",
    "#empty",
    "crashes",
    "é later",
    "is killed",
];

/// `may` and `must` are how a case is marked as allowed and as bound to fail. `part` is the
/// macro for a part of a case.
fn assert_awkward_names_work(framework: &str, head: &str, [may, must, part]: [&str; 3]) {
    let tail = format!(
        "TEST_CASE(\"x may\" {may}) {{ CHECK(false); }}\nTEST_CASE(\"x must\" {must}) {{ CHECK(true); }}\n\
         TEST_CASE(\"x quits\") {{ exit(0); }}\nstatic int banner = puts(\"Using device X\");\n\
         TEST_CASE(\"x twin\") {{}}\nTEST_CASE(\"x trails \") {{}}\n\
         TEST_CASE(\"x two\") {{ {part}(\"x twin\") {{ LAUNCH(bad) }} }}\n\
         TEST_CASE(\"x star*\") {{}}\nTEST_CASE(\"x starry\") {{ CHECK(false); }}"
    );
    let cases = AWKWARD_NAMES.map(|name| format!("TEST_CASE(\"{name}\")"));
    let project = cpp_project(framework, head, cases, &tail, "");
    let names = AWKWARD_NAMES.map(|name| name.replace("\\\\", "\\").replace("\\\"", "\""));
    assert_each_case_is_a_check(&project, names.each_ref().map(String::as_str));
    for check in ["alone", "shared"] {
        let results = |cases| {
            project
                .cacl(&["check", &format!("{check}/x {cases}")])
                .results()
                .join(",")
                .replace(&format!("{check}/x "), "")
        };
        assert_eq!(results("m*"), "FAIL must,PASS may");
        assert_eq!(results("t*"), "FAIL two,PASS trails ,PASS twin");
        assert_eq!(results("q*"), "FAIL quits");
        assert_eq!(results("s*"), "FAIL starry,PASS star*");
    }
}

#[test]
fn catch2_cases_are_checks() {
    let head = "#define CATCH_CONFIG_MAIN\n#define CATCH_CONFIG_DISABLE_MATCHERS\n#include <catch2/catch.hpp>\n";
    assert_awkward_names_work(
        "catch2",
        head,
        [", \"[!mayfail]\"", ", \"[!shouldfail]\"", "SECTION"],
    );
}

/// Debian has only version 2, so a script answers as version 3 does.
#[test]
fn catch2_version_3_lists_its_cases_as_xml_and_can_skip_them() {
    let project = Sandbox::new(&checks("catch2", "./suite"), &[]);
    project.script(
        "suite",
        r#"echo 'Using device <X>'
        case "$*" in
        *--list-test-names-only*) printf '\nError(s) in input:\n  Unrecognised token: %s\n' $1; exit 1;;
        *--list-tests*) printf '<TestCase>\n    <Name>%s</Name>\n</TestCase>\n' 'a&lt;int> &amp; b' skips;;
        *skips) printf 't.cpp:5: SKIPPED:\n0.000 s: skips\ntest cases: 1 | 1 skipped\n'; exit 4;;
        *) printf '0.000 s: a<int> & b\ntest cases: 1 | 1 passed\n';;
        esac"#,
    );
    assert_eq!(
        project.cacl(&["check", "alone"]).ok().results(),
        ["PASS alone/a<int> & b", "SKIP alone/skips"]
    );
}

#[test]
fn doctest_cases_are_checks() {
    assert_awkward_names_work(
        "doctest",
        "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n",
        ["* doctest::may_fail()", "* doctest::should_fail()", "SUBCASE"],
    );
}

#[test]
fn libtest_cases_are_checks() {
    let suite = r#"unsafe extern "C" { safe fn run_kernel(source: *const u8, name: *const u8); safe fn raise(signal: i32); }
        fn launch(name: &str) {
            let source = "kernel void good(global int *x) { x[get_global_id(0)] = 1; } kernel void bad(global int *x) { x[16] = 1; }\0";
            run_kernel(source.as_ptr(), format!("{name}\0").as_ptr());
        }
        mod t {
            use super::*;
            #[test] fn a() { println!("FAILED"); launch("good"); println!("ok"); launch("good") }
            #[test] fn b() { println!("ok"); assert_eq!(1, 2) }
            #[test] fn c() { launch("bad") }
            #[test] #[should_panic] fn d() { panic!() }
            #[test] fn e() { println!("setup ok"); std::process::exit(0) }
            #[test] fn ee() { launch("good") }
            #[test] fn f() { raise(9) }
            #[test] #[ignore = "slow"] fn g() {}
        }"#;
    let project =
        Sandbox::new(&checks("libtest", "./suite"), &[("suite.rs", suite), ("runner.c", RUNNER)]);
    let build = "cc -w -fPIC -c runner.c && rustc --edition 2024 --test suite.rs -Clink-arg=runner.o -Clink-arg=-lOpenCL -Clink-arg=-lc";
    project.tool("sh", &["-c", build]).ok();
    let run = assert_each_case_is_a_check(
        &project,
        ["t::a", "t::b", "t::c", "t::d", "t::e", "t::ee", "t::f"],
    );
    run.says("t::e: the program ended before the case did")
        .says("shared/t::g: its framework skipped it");
    project
        .cacl(&["check", "shared/t::[ag]", "--", "--nocapture", "--include-ignored"])
        .ok()
        .says("2 passed");
}

#[test]
fn gtest_cases_are_checks_that_can_be_selected_sharded_and_run_again() {
    let head = "#include <gtest/gtest.h>\n#define CHECK EXPECT_TRUE\n";
    let tail = r#"TEST(More, Skips) { GTEST_SKIP(); }
        TEST(More, DISABLED_Off) {}
        TEST(More, Mended) { CHECK(access("mended", F_OK) == 0); }
        struct Size : testing::TestWithParam<int> {};
        TEST_P(Size, Fits) {}
        INSTANTIATE_TEST_SUITE_P(All, Size, testing::Values(1, 2));
        struct Torn : testing::Test { static void TearDownTestSuite() { FAIL(); } };
        TEST_F(Torn, Down) {}
        static auto &listeners = testing::UnitTest::GetInstance()->listeners();
        static bool is_silent = getenv("SILENT") && listeners.Release(listeners.default_result_printer());
        static bool spoilt;
        TEST(Pair, Spoils) { spoilt = true; }
        TEST(Pair, Suffers) { if (spoilt) abort(); }"#;
    let names = ["Blur.A", "Blur.B", "Blur.C", "Blur.D", "Blur.E", "Blur.F", "Blur.G"];
    let cases = names.map(|name| format!("TEST({})", name.replace('.', ", ")));
    let project = cpp_project(
        "gtest",
        head,
        cases,
        tail,
        "system-libraries = ['gtest_main', 'gtest', 'pthread']",
    );
    assert_each_case_is_a_check(&project, names)
        .says("shared/More.Skips: its framework skipped it")
        .says("alone/More.DISABLED_Off: it is disabled");
    let results = |args: &[&str]| project.cacl(&[&["check"], args].concat()).results().join(",");
    let sizes = ["PASS alone/All/Size.Fits/0", "PASS alone/All/Size.Fits/1"];
    assert_eq!(results(&["*Fits*", "--exclude", "shared"]), sizes.join(","));
    assert_eq!(results(&["alone/All/*", "--exclude", "*/0"]), sizes[1]);
    assert_eq!(["1/2", "2/2"].map(|part| results(&["alone/All/*", "--shard", part])), sizes);
    assert_eq!(results(&["alone", "--", "--gtest_filter=*Fits*"]), sizes.join(","));
    assert_eq!(
        project.cacl(&["check", "--list", "alone/Pair*"]).ok().stdout,
        "alone/Pair.Spoils\nalone/Pair.Suffers\n"
    );
    project.cacl(&["check", "alone/Blur.Ax"]).exits(2).says("did you mean `alone/Blur.A`?");
    assert_eq!(
        results(&["shared/Blur.[DF]", "--min-launches", "1"]),
        "FAIL shared/Blur.D,PASS shared/Blur.F"
    );
    project
        .cacl(&["check", "shared/Pair.*"])
        .exits(1)
        .says("Suffers: was killed by SIGABRT, but only in a process");

    assert_eq!(
        results(&["shared/Torn.*", "shared/Blur.B"]),
        "FAIL shared/Blur.B,FAIL shared/Torn.Down"
    );
    assert_eq!(results(&["alone/Blur.A", "--", "--gtest_repeat=0"]), "FAIL alone/Blur.A");

    // Cases that share a process each have their own costs.
    let manifest = project.read("ca.toml");
    let budget = "[check-defaults]\nbudget = { kernel = 'good', launches = 1 }\n";
    project.write("ca.toml", manifest.clone() + budget);
    assert_eq!(
        results(&["shared/Blur.[ADF]", "--stats", "s.json"]),
        "FAIL shared/Blur.A,PASS shared/Blur.D,PASS shared/Blur.F"
    );
    assert_eq!(project.json("s.json")["kernels"][0]["total"]["launches"], 3);
    project.write("ca.toml", manifest);
    project.cacl_with(&[("GTEST_BRIEF", "1")], &["check", "alone/More.Skips"]).exits(3);
    let silent = ["check", "shared/Blur.[AB]", "shared/More.Skips"];
    assert_eq!(
        project.cacl_with(&[("SILENT", "1")], &silent).results(),
        ["FAIL shared/Blur.B", "PASS shared/Blur.A", "SKIP shared/More.Skips"]
    );

    project.write("mended", "");
    assert_eq!(
        results(&["--rerun-failed", "*/More.*"]),
        "PASS alone/More.Mended,PASS shared/More.Mended"
    );
    project.cacl(&["check", "--rerun-failed", "*/More.*"]).exits(3);

    let keys = "discover = 'gtest'\ncases-per-process = 9\n";
    project.tool("cp", &["build/bin/suite", "build/bin/kept"]).ok();
    project.manifest(
        &(check("piped", "test -z \"$BROKEN\" && kept $0 | cat", keys)
            + &check("ends", "kept $0; echo LEAKED", &format!("{keys}fail-pattern = 'LEAKED'"))),
    );
    assert_eq!(results(&["piped/Blur.[AC]"]), "FAIL piped/Blur.C,PASS piped/Blur.A");
    assert_eq!(results(&["ends/Blur.[AD]"]), "FAIL ends/Blur.A,FAIL ends/Blur.D");
    project
        .cacl_with(&[("BROKEN", "1")], &["check", "piped", "--list"])
        .exits(1)
        .says("asked for its cases");
    project.cacl_with(&[("BROKEN", "1")], &["check", "piped"]).exits(1);
    project.cacl(&["check", "piped/Blur.A"]).ok();
    assert_eq!(results(&["--rerun-failed", "piped/Blur.[AD]"]), "PASS piped/Blur.D");
}

#[test]
fn a_program_that_lists_no_case_fails() {
    let manifest = check("none", "echo hello", "discover = 'gtest'")
        + &check("broken", "echo why; exit 3", "discover = 'libtest'");
    Sandbox::new(&manifest, &[])
        .cacl(&["check"])
        .exits(1)
        .says("none: it lists no gtest case")
        .says("broken: asked for its cases, it exited with status 3")
        .says("| why");
}
