//! What the runtime finds in kernels, and their coverage, as checks report them.

use crate::sandbox::*;

const KERNELS: &str = "\
kernel void overrun(global int *out) {
  out[get_global_id(0) + 1] = 1;
}
kernel void race(global int *out) {
  out[0] = get_global_id(0);
}
kernel void branch(global int *out) {
  if (get_global_id(0) < 100)
    out[get_global_id(0)] = 1;
  else
    out[0] = 2;
}
kernel void forever(volatile global int *out) {
  while (out[0] == 0) {}
}
";

fn project(checks: &[(&str, &str, &str)], more: &str) -> Sandbox {
    let checks: String = checks
        .iter()
        .map(|(name, script, keys)| check(name, script, &format!("depends = 'launch'\n{keys}")))
        .collect();
    Sandbox::new(
        &(executable("launch", "") + &checks + more),
        &[("launch.c", LAUNCH), ("cl/k.cl", KERNELS)],
    )
}

#[test]
fn a_finding_fails_a_check_that_exits_with_zero_and_reaches_every_report() {
    let project = project(&[("twice", "launch cl/k.cl overrun && launch cl/k.cl overrun", "")], "");
    let run = project
        .cacl(&["check", "--junit", "r.xml", "--json", "r.json"])
        .exits(1)
        .says("cl/k.cl:2:")
        .says("out[get_global_id(0) + 1]");
    assert_eq!(run.says("work-item (15, 0, 0)").all.matches("error[out-of-bounds]").count(), 1);
    let findings = &project.json("r.json")["checks"][0]["findings"];
    assert_eq!(
        (&findings[0]["count"], &findings[0]["place"]["line"], findings.get(1)),
        (&2.into(), &2.into(), None)
    );
    assert!(project.read("r.xml").contains("k.cl:2:"));
    project
        .cacl_with(&[("GITHUB_ACTIONS", "true")], &["check"])
        .says("::error file=cl/k.cl,line=2,title=out-of-bounds::");
    project.cacl(&["run", "--", "launch", "cl/k.cl", "overrun"]).exits(1).says("1 finding");
}

#[test]
fn detection_is_asked_for_by_flag_key_or_variable_and_can_be_suppressed() {
    let race = "launch cl/k.cl race";
    let checks = [
        ("plain", race, ""),
        ("keyed", race, "detect = ['race']"),
        ("expected", race, "expect-findings = 'race'"),
        (
            "known",
            race,
            "suppress = [{ kind = 'race', kernel = 'race', file = 'cl/k.cl', line = 5 }]",
        ),
        ("other-line", race, "suppress = [{ line = 4 }]"),
    ];
    let project = project(&checks, "");
    assert_eq!(
        project.cacl(&["check"]).results(),
        ["FAIL keyed", "PASS expected", "PASS known", "PASS other-line", "PASS plain"]
    );
    let detected = ["FAIL keyed", "FAIL other-line", "FAIL plain", "PASS expected", "PASS known"];
    assert_eq!(project.cacl(&["check", "--detect", "all"]).results(), detected);
    assert_eq!(project.cacl_with(&[("CACL_DETECT", "race")], &["check"]).results(), detected);
    project.cacl(&["check", "--detect", "rice"]).exits(2).says("the kinds are");
}

#[test]
fn a_leak_is_a_warning_unless_asked() {
    let project = project(
        &[("leaks", "LEAK=1 launch cl/k.cl branch", "")],
        "[check-defaults]\ndetect = 'all'",
    );
    project.cacl(&["check"]).ok().says("warning[leak]");
    project.cacl(&["check", "--fail-on", "leak"]).exits(1).says("(leak)").says("error[leak]");
}

#[test]
fn a_time_out_names_the_running_kernel() {
    let project = project(
        &[("hangs", "launch \"{kernel:k}\" forever", "timeout = 2")],
        "[[kernel]]\nname = 'k'\nsource = 'cl/k.cl'",
    );
    project.cacl(&["check"]).exits(1).says("while running kernel `forever`");
}

#[test]
fn coverage_adds_up_over_checks_counts_unused_kernels_and_renders() {
    let kernels = "[[kernel]]\nname = 'k'\nsource = 'cl/k.cl'\n[[kernel]]\nname = 'unused'\nsource = 'cl/unused.cl'";
    let project = project(
        &[("source", "launch cl/k.cl branch", ""), ("module", "launch \"{kernel:k}\" branch", "")],
        kernels,
    );
    project.write("cl/unused.cl", "kernel void unused(global int *out) {\n  out[0] = 1;\n}\n");
    project.cacl(&["check", "--coverage", "out.info"]).ok().says("0/2   0.0%");
    let tracefile = project.read("out.info");
    let [used, unused] = ["cl/k.cl", "cl/unused.cl"].map(|name| {
        tracefile
            .split("end_of_record")
            .find(|record| record.contains(&project.text_path(name)))
            .unwrap()
    });
    for line in ["DA:2,0\n", "DA:9,32\n", "DA:11,0\n", "BRDA:8,"] {
        assert!(used.contains(line), "{line} is not in {used}");
    }
    assert!(unused.contains("DA:2,0\n") && unused.contains("LH:0\n"), "{unused}");
    project.tool("genhtml", &["--branch-coverage", "-o", "html", "out.info"]).ok();
    assert!(project.has("html/index.html"));
}

#[test]
fn kernel_files_that_nothing_built_count_as_zero_unless_sources_narrows_them() {
    let project = project(&[("source", "launch cl/k.cl branch", "")], "");
    project.write(
        "cl/alone.cl",
        "kernel void alone(global int *out) {\n  if (out[0])\n    out[0] = 1;\n}\n",
    );
    let needs_host = "struct S { int a; };\nkernel void k(global T *out) {\n  /* a;\n b; */\n  out[0] = 1; // c;\n}\n";
    project.write("old/needs-host.cl", needs_host);
    project.write("cl/k.cl", format!("{KERNELS}static int unused(int x) {{\n  return x;\n}}\n"));
    project.write("cl/macros.cl", "#define TWICE(x) { \\\n x; x; }\n");
    project.cacl(&["check", "--coverage", "all.info"]).ok().never_says("macros.cl");
    let all = project.read("all.info");
    assert!(all.contains("alone.cl\nBRDA:2,0,0,-\nBRDA:2,0,1,-\nDA:2,0\nDA:3,0\n"), "{all}");
    assert!(all.contains("needs-host.cl\nDA:5,0\nDA:6,0\nBRF"), "{all}");
    assert!(all.contains("DA:17,0\n"), "{all}");
    for glob in ["old/*.cl", "old", "old/**"] {
        let run = project.cacl(&["check", "--coverage", "some.info", "--sources", glob]).ok();
        run.says("needs-host.cl").says("cl/k.cl").never_says("alone.cl");
    }
    project.cacl(&["check", "--sources", "new/*.cl"]).exits(2).says("matches no kernel file");
}

#[test]
fn a_line_is_hit_exactly_when_one_of_its_branches_is_even_if_the_host_joined_the_lines() {
    let chain = "kernel void k(global int *out) {\n  if (get_global_id(0) < 100) {\n    out[get_global_id(0)] = 1;\n  \
                 } else if (out[1]) {\n    out[0] = 2;\n  }\n}\n";
    let checks = [
        ("plain", "launch cl/chain.cl k", ""),
        ("joined", "tr -d '\\n' < cl/chain.cl | launch /dev/stdin k", ""),
    ];
    let project = project(&checks, "");
    project.write("cl/chain.cl", chain);
    for check in ["plain", "joined"] {
        project.cacl(&["check", check, "--coverage", "c.info"]).ok();
        let tracefile = project.read("c.info");
        let branches = "chain.cl\nBRDA:2,0,0,16\nBRDA:2,0,1,0\nBRDA:4,0,0,-\nBRDA:4,0,1,-\n";
        assert!(
            tracefile.contains(branches) && tracefile.contains("DA:3,16\nDA:4,0\nDA:5,0\n"),
            "{tracefile}"
        );
    }
}

#[test]
fn on_finding_is_a_key_too_and_spares_expected_findings() {
    let script = "launch cl/k.cl overrun; echo status $?";
    let checks = [
        ("failing", script, ""),
        ("expected", script, "expect-findings = 'out-of-bounds'\npass-pattern = 'status 0'"),
    ];
    let project = project(&checks, "[check-defaults]\non-finding = 'fail'");
    let run = project.cacl(&["check", "--sarif", "r.sarif"]).exits(1).says("| status 1");
    assert_eq!(run.results(), ["FAIL failing", "PASS expected"]);
    assert_eq!(
        project.json("r.sarif")["runs"][0]["results"][0]["properties"]["tests"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    project.cacl(&["check", "failing", "--on-finding", "report"]).exits(1).says("| status 0");
}
