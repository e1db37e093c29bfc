//! `cacl run` around the test runner of a project that has no `ca.toml`.

use crate::sandbox::*;

pub const RUNNER: &str = include_str!("files/runner.c");
const FAIL: [&str; 5] = ["run", "--detect", "all", "--on-finding=fail", "--"];
const KERNELS: &str = "\
kernel void good(global int *out) {
  out[get_global_id(0)] = 1;
}
kernel void bad(global int *out) {
  out[get_global_id(0) + 1] = 1;
}
";

/// Has `librunner.so`, which is linked to the system's loader.
fn project(files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::empty();
    project.write("runner.c", RUNNER);
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
        .tool("cc", &["-w", "-shared", "-fPIC", "runner.c", "-lOpenCL", "-o", "librunner.so"])
        .ok();
    project
}

fn fail_at_findings(project: &Sandbox, command: &[&str]) -> Run {
    project.cacl(&[&FAIL, command].concat())
}

#[test]
fn under_ctest_a_bug_fails_its_own_test_and_is_shown_in_its_file() {
    // It ignores every status, so only the exit status can fail the test.
    let main = r##"#include <stdio.h>
        #include <string.h>
        int run_kernel(const char *, const char *);
        int main(int argc, char **argv) {
          static char text[999] = "#define N 16\n#define M 1\n";
          fread(text + strlen(text), 1, 900, fopen("blur.cl", "rb"));
          run_kernel(text, argv[1]);
        }"##;
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n\
        add_executable(host main.c)\ntarget_link_libraries(host ${CMAKE_SOURCE_DIR}/librunner.so)\n\
        configure_file(cl/blur.cl blur.cl COPYONLY)\n\
        add_test(first host good)\nadd_test(second host bad)\nadd_test(third host good)";
    let kernels = KERNELS.replace('\n', "\r\n");
    let project = project(&[("main.c", main), ("CMakeLists.txt", lists), ("cl/blur.cl", &kernels)]);
    project.tool("sh", &["-c", "cmake -B out && cmake --build out"]).ok();

    let run = fail_at_findings(&project, &["ctest", "--test-dir", "out"]).exits(8);
    run.says("1 tests failed out of 3")
        .says("2 - second (Failed)")
        .says("\ncl/blur.cl:5:29: error[out-of-bounds]")
        .says("/host' bad\n")
        .never_says("same text");
    // By default ctest notices nothing, but the run still fails. The sources are above the build tree.
    let mut from_build_tree =
        project.command(CACL, &["run", "--coverage", "c.info", "--", "ctest"]);
    let run = Run::of(from_build_tree.current_dir(project.path("out"))).exits(1);
    run.says("100% tests passed").says("projét/cl/blur.cl:5:29: error").says("3 kernels launched");
    assert!(project.read("out/c.info").contains("cl/blur.cl\nDA:2,32\n"));
}

#[test]
fn under_pytest_a_bug_fails_each_test_that_meets_it_and_is_one_entry_in_every_report() {
    let suite = format!(
        "import ctypes, pytest\nrun = ctypes.CDLL('./librunner.so').run_kernel\n\
         SOURCE = '''\n{KERNELS}''' + '\\n__constant int defeat_cache = 0;'\n\
         @pytest.mark.parametrize('name', ['good', 'bad'])\n\
         def test_one(name): assert run(SOURCE.encode(), name.encode()) == 0\n\
         def test_two(): assert run(SOURCE.encode(), b'bad') == 0\n\
         def test_last(): assert run(SOURCE.encode(), b'good') == 0\n"
    );
    let project = project(&[("test blur.py", &suite)]);
    let reports = ["--junit", "r.xml", "--json", "r.json", "--sarif", "r.sarif"];
    let pytest = ["--", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", "test blur.py"];
    let run = project.cacl(&[&FAIL[..4], &reports, &pytest].concat()).exits(1);
    let run = run.says("2 failed, 2 passed").says("FAILED test blur.py::test_one[bad]");
    let run = run.says("test blur.py:8:29: error").says("= from test blur.py::test_two\n");
    assert_eq!(run.all.matches("error[").count(), 1);

    let tests = ["test blur.py::test_one[bad]", "test blur.py::test_two"];
    let check = &project.json("r.json")["checks"][0];
    assert_eq!((&check["status"], &check["launches"]), (&"failed".into(), &4.into()));
    assert_eq!(check["findings"][0]["tests"], serde_json::json!(tests));
    let xml = project.read("r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures = document.descendants().filter(|node| node.has_tag_name("failure"));
    let failed: Vec<_> = failures.filter_map(|node| node.parent()?.attribute("name")).collect();
    assert_eq!(failed[1..], tests);
    let results = &project.json("r.sarif")["runs"][0]["results"];
    assert_eq!(
        (&results[0]["ruleId"], &results[0]["level"], results.get(1)),
        (&"out-of-bounds".into(), &"error".into(), None)
    );
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        serde_json::json!({
            "artifactLocation": { "uri": "test%20blur.py", "uriBaseId": "SRCROOT" },
            "region": { "startLine": 8, "startColumn": 29 },
        })
    );
}

#[test]
fn under_cargo_test_a_bug_fails_its_own_test_which_is_named_in_full() {
    let library = format!(
        r#"const SOURCE: &std::ffi::CStr = c"{KERNELS}";
        #[link(name = "runner")]
        unsafe extern "C" {{ safe fn run_kernel(source: *const i8, name: *const i8) -> i32; }}
        mod blurring_tests {{
            use super::*;
            #[test] fn inside() {{ assert_eq!(run_kernel(SOURCE.as_ptr().cast(), c"good".as_ptr().cast()), 0); }}
            #[test] fn on_the_edge() {{ assert_eq!(run_kernel(SOURCE.as_ptr().cast(), c"bad".as_ptr().cast()), 0); }}
        }}"#
    );
    let package = "package = { name = 'p', edition = '2024' }\nlib.doctest = false\n[workspace]";
    let project = project(&[("Cargo.toml", package), ("src/lib.rs", &library)]);
    let variables =
        [("RUSTFLAGS", "-L. -Awarnings"), ("LD_LIBRARY_PATH", "."), ("CARGO_TARGET_DIR", "target")];
    // The runtime is built first, without those flags.
    project.cacl(&["devices"]).ok();
    for profile in ["dev", "release"] {
        let command = variables.map(|(name, value)| format!("{name}={value}"));
        let cargo =
            ["env", &command[0], &command[1], &command[2], "cargo", "test", "--profile", profile];
        fail_at_findings(&project, &cargo)
            .exits(101)
            .says("blurring_tests::inside ... ok")
            .says("blurring_tests::on_the_edge ... FAILED")
            .says("src/lib.rs:5:29: error[out-of-bounds]")
            .says("= from blurring_tests::on_the_edge\n");
    }
}

/// Has `host FILE KERNEL`.
fn with_host(files: &[(&str, &str)]) -> Sandbox {
    let main = "#include <stdio.h>\nint run_kernel(const char *, const char *);\n\
        int main(int argc, char **argv) { static char text[9999]; fread(text, 1, 9000, fopen(argv[1], \"rb\"));\n\
        printf(\"status %d\\n\", run_kernel(text, argv[2])); return argc - 3; }";
    let project = project(&[&[("main.c", main), ("k.cl", KERNELS)], files].concat());
    project.tool("cc", &["-w", "main.c", "./librunner.so", "-o", "host"]).ok();
    project
}

#[test]
fn fail_keeps_the_programs_own_failure_and_abort_stops_at_once() {
    let project = with_host(&[]);
    let with = |action: &str, script: &str| {
        project.cacl_with(&[("CACL_ON_FINDING", action)], &["run", "--", "sh", "-c", script])
    };
    with("report", "./host k.cl bad; echo is $?").exits(1).says("status 0\nis 0");
    with("fail", "./host k.cl bad; echo is $?").exits(1).says("status -14\nis 1");
    with("fail", "./host k.cl bad 1 2 3; echo is $?").exits(1).says("is 3");
    with("fail", "./host k.cl good").ok();
    with("abort", "./host k.cl bad; echo is $?").exits(1).says("is 134").never_says("status ");
    with("stop", "true").exits(2).says("CACL_ON_FINDING: `stop` is not report, fail or abort");
}

#[test]
fn suppressions_from_a_file_name_the_users_file_and_unused_ones_are_listed() {
    let json = "\u{feff}[{\"file\": \".\\\\k.cl\", \"line\": 5},\r\n {\"kind\": \"race\"}]\r\n";
    let toml = "[[suppress]]\nfile = 'k.cl'\nline = 5\n[[suppress]]\nkind = 'race'";
    let many = Vec::from_iter((5..9000).map(|line| format!("{{\"line\": {line}}}"))).join(",");
    let many = format!("[{many}]");
    let project =
        with_host(&[("a.json", json), ("a.toml", toml), ("many", &many), ("all.json", "[{}]")]);
    let run = |file| {
        project.cacl(&["run", "--on-finding=fail", "--suppress", file, "./host", "k.cl", "bad"])
    };
    for file in ["a.json", "a.toml"] {
        let run = run(file)
            .ok()
            .never_says("out-of-bounds")
            .says("unused suppression {\"kind\":\"race\"}");
        assert_eq!(run.all.matches("unused").count(), 1);
    }
    run("many").ok().never_says("{\"line\":5}");
    run("all.json").exits(2).says("rule 1: a suppression needs");
    run("absent").exits(2).says("cannot read");
}

#[test]
fn a_flood_is_one_entry_for_each_cause_up_to_a_cap() {
    let stores: String = (16..56).map(|index| format!("  out[{index}] = 1;\n")).collect();
    let project =
        with_host(&[("many.cl", &format!("kernel void k(global int *out) {{\n{stores}}}"))]);
    let script = "for each in 1 2 3 4 5; do ./host many.cl k $each; done; true";
    let run = project.cacl(&["run", "--json", "r.json", "--", "sh", "-c", script]).exits(1);
    let run = run
        .says("seen 80 times")
        .says("and from 2 more")
        .says("and 10 more findings (10 out-of-bounds)");
    assert_eq!(run.all.matches("error[").count(), 30);
    assert_eq!(project.json("r.json")["checks"][0]["findings"].as_array().unwrap().len(), 40);
}

#[test]
fn includes_cached_binaries_twins_and_generated_programs_lead_to_a_file() {
    let project = with_host(&[
        ("a/same.cl", &KERNELS.replace("+ 1", "+ 2")),
        ("b/same.cl", &KERNELS.replace("+ 1", "+ 2")),
    ]);
    let run = |script: &str| {
        project.cacl(&["run", "--coverage", "c.info", "--", "sh", "-c", script]).exits(1)
    };
    run("echo '#include \"a/../k.cl\"' | ./host /dev/stdin bad").says("\nk.cl:5:29: error");
    project.cacl(&["run", "--", "env", "VIA_BINARY=cached", "./host", "k.cl", "good"]).ok();
    run("VIA_BINARY=cached ./host /dev/null bad").says("\nk.cl:5:29: error").says("50.0%");
    run("./host b/same.cl bad")
        .says("\nb/same.cl:5:29: error")
        .says("\na/same.cl:5:29: note: the same text")
        .says("b/same.cl and a/same.cl have the same text");

    let script =
        "for n in 3 4; do (yes '' | head -$n; sed s/+/+0+/ k.cl) | ./host /dev/stdin bad; done";
    let run = run(script).says("left out: 2 programs").says("   0.0%                  -  k.cl");
    let places: Vec<_> =
        run.all.lines().filter_map(|line| line.split_once(":8:31: error")).collect();
    assert_eq!((places.len(), run.all.matches("error[").count()), (1, 1), "{}", run.all);
    assert!(places[0].0.contains("/good-") && project.read(places[0].0).contains("+0+"));
}

#[test]
fn run_takes_a_device_a_time_limit_and_a_least_number_of_launches() {
    let forever = "kernel void spin(volatile global int *out) { while (!out[0]) {} }";
    let project = with_host(&[
        ("small.toml", "max-work-group-size = 8\nlocal-memory = '1 KiB'"),
        ("spin.cl", forever),
    ]);
    for device in ["small.toml", r#"{"max-work-group-size": 8}"#] {
        project
            .cacl(&["run", "--device", device, "./host", "k.cl", "good"])
            .ok()
            .says("status -54");
    }
    project
        .cacl(&["run", "--device", r#"{"sub-group-size": 3}"#, "true"])
        .exits(2)
        .says("power of two");
    project.cacl(&["run", "--detect", "all", "true"]).ok().says("no kernel was launched");
    project.cacl(&["run", "--min-launches", "1", "true"]).exits(1).says("it launched no kernel");
    // The compiler's cache then has the program, however busy the machine is.
    project.cacl(&["run", "./host", "spin.cl", "absent"]).ok();
    project
        .cacl(&["run", "--timeout", "3", "--json", "r.json", "./host", "spin.cl", "spin"])
        .exits(1)
        .says("timed out after 3 s while running kernel `spin`");
    assert_eq!(project.json("r.json")["checks"][0]["status"], "timed-out");
}

#[test]
fn a_rule_drops_only_what_it_names() {
    let project = with_host(&[("vendor/k.cl", KERNELS)]);
    let run = |rule, script| project.cacl(&["run", "--suppress", rule, "--", "sh", "-c", script]);
    run(r#"{"line": 6}"#, "(echo; cat k.cl) | ./host /dev/stdin bad").exits(1);
    run(r#"{"file": "vendor/k.cl"}"#, "./host k.cl bad").exits(1).says("unused suppression");
    run(r#"{"file": "vendor/k.cl"}"#, "./host vendor/k.cl bad").ok();
    run(r#"{"file": ""}"#, "true").exits(2).says("cannot be empty");
    run("[]", "./host k.cl bad; ./host vendor/k.cl bad").exits(1).says("2 findings");
}

#[test]
fn a_line_directive_or_a_gap_below_the_repositorys_root_does_not_hide_the_file() {
    let project = with_host(&[(".git/HEAD", ""), ("lib/tests/CMakeLists.txt", "")]);
    let script = "cd ../..; (echo '#line 100 \"gone.cl\"'; cat k.cl) | ./host /dev/stdin bad";
    let mut command =
        project.command(CACL, &["run", "--coverage", "c.info", "--", "sh", "-c", script]);
    let run = Run::of(command.current_dir(project.path("lib/tests"))).exits(1);
    run.says("projét/k.cl:5:29: error").says("50.0%").never_says("left out");
}

#[test]
fn a_process_that_outlives_the_command_is_awaited_or_else_prints_its_own_findings() {
    let project = with_host(&[]);
    // The host makes its finding only once cacl has said that it is waiting.
    let patient = "import ctypes, time\nrun = ctypes.CDLL('./librunner.so').run_kernel\n\
        text = open('k.cl', 'rb').read()\nrun(text, b'good')\nopen('up', 'w')\n\
        while 'waiting' not in open('err.txt').read(): time.sleep(0.02)\nrun(text, b'bad')";
    project.write("patient.py", patient);
    project.write("start.sh", "python3 patient.py & until test -e up; do sleep 0.01; done");
    project.tool("sh", &["-c", "\"$0\" run -- sh start.sh 2> err.txt", CACL]).exits(1);
    assert!(project.read("err.txt").contains("k.cl:5:29: error[out-of-bounds]"));

    let script =
        "(until test -e go; do sleep 0.05; done; ./host k.cl bad; touch done) > late.txt 2>&1 &";
    let run = project.cacl(&["run", "--", "sh", "-c", script]);
    project.write("go", "");
    run.ok().says("left processes running");
    wait_until("it ends", || project.has("done"));
    assert!(project.read("late.txt").contains("error[out-of-bounds]"));
}

#[test]
fn without_a_manifest_only_one_variable_names_the_driver() {
    let (project, inherited) = (Sandbox::empty(), [("OCL_ICD_FILENAMES", "libpocl.so.2")]);
    project.cacl_with(&inherited, &["run", "env"]).says("_VENDORS=").never_says("_FILENAMES=");
    project.cacl(&["run", "--link", "loader", "env"]).says("OCL_ICD_FILENAMES=");
}
