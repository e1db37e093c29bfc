//! Choosing checks, judging them and reporting on them.

use crate::sandbox::*;

#[test]
fn names_groups_patterns_and_opt_outs_choose_checks() {
    let manifest = check("plain", "true", "")
        + &check("slow", "true", "default = false\ngroups = ['inner']")
        + &check("tool", "true", "cl = false")
        + &check(
            "size",
            "test $0 = $WANT",
            "variants = [{ name = 's', args = 1, env.WANT = 1 }, { name = 'l', args = 2, env.WANT = 2 }, { name = 'off', when = false }]",
        )
        + "[[group]]\nname = 'outer'\nmembers = ['inner', 'size/l']";
    let project = Sandbox::new(&manifest, &[]);
    let chosen = |args: &[&str]| {
        project.cacl(&[&["check"], args].concat()).ok().results().join(" ").replace("PASS ", "")
    };
    assert_eq!(chosen(&[]), "plain size/l size/s tool");
    assert_eq!(chosen(&["cl"]), "plain size/l size/s slow");
    assert_eq!(chosen(&["outer", "slow"]), "size/l slow");
    assert_eq!(chosen(&["s*", "--exclude", "size"]), "slow");
    project.cacl(&["check", "plian"]).exits(2).says("did you mean `plain`?");
    project.cacl(&["check", "x*"]).exits(3);
    project.cacl(&["list"]).ok().says("size/l").says("outer");
}

#[test]
fn a_group_may_hold_checks_variants_and_groups_that_are_switched_off() {
    let manifest = check("plain", "true", "")
        + &check("extra", "true", "when = 'EXTRA'\ngroups = 'extras'")
        + &check("size", "true", "variants = [{ name = 'huge', when = 'EXTRA' }]")
        + "[[group]]\nname = 'all'\nmembers = ['plain', 'extra', 'extras', 'size', 'size/huge']\n\
           [options]\nEXTRA = false";
    let project = Sandbox::new(&manifest, &[]);
    assert_eq!(project.cacl(&["check", "all"]).ok().results(), ["PASS plain"]);
    project.cacl(&["check", "all", "-DEXTRA=ON"]).ok().says("3 passed");
    project.cacl(&["check", "size/huge"]).exits(2).says("its `when` switches it off");
}

#[test]
fn every_kind_of_result_reaches_the_terminal_junit_and_json() {
    let manifest = check("bad", r"printf 'boom \033[1m\001\377\357\277\277]]>'; exit 3", "")
        + &check("blocked", "true", "depends = 'bad'")
        + &check("crash", "kill -SEGV $$", "")
        + &check("expected", "echo why; exit 1", "expect-fail = true\npass-pattern = 'why'")
        + &check("flaky", "test -e once || { touch once; exit 1; }", "retries = 2")
        + &check("forbidden", "echo ERROR", "fail-pattern = '^ERR'")
        + &check("silent", "true", "pass-pattern = 'done'")
        + &check("skipper", "exit 77", "skip-code = 77")
        + &check("slow", "sleep 600", "timeout = 0.2\nexpect-fail = true")
        + &check("surprise", "true", "expect-fail = true")
        + "[[check]]\nname = 'absent'\ncommand = ['no-such-program']";
    let project = Sandbox::new(&manifest, &[]);
    let run = project
        .cacl(&["check", "--junit", "out/r.xml", "--json", "out/r.json"])
        .exits(1)
        .says("| boom")
        .says("SIGSEGV")
        .says("attempt 1 of 3");
    let expected = "FAIL absent,FAIL bad,FAIL crash,FAIL forbidden,FAIL silent,FAIL surprise,FLAKY flaky,RETRY flaky,SKIP blocked,SKIP skipper,TIMEOUT slow,XFAIL expected";
    assert_eq!(run.results().join(","), expected);

    let report = project.json("out/r.json");
    assert_eq!(
        report["totals"],
        serde_json::json!({ "passed": 2, "failed": 7, "skipped": 2, "flaky": 1 })
    );
    assert!(
        std::fs::read(report["checks"][0]["log"].as_str().unwrap())
            .unwrap()
            .starts_with(b"boom \x1b")
    );
    let xml = project.read("out/r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["testcase", "failure", "skipped", "flakyFailure"].map(count), [11, 7, 2, 1]);

    project.cacl(&["check", "skipper"]).exits(3).says("every check was skipped");
    project
        .cacl_with(&[("GITHUB_ACTIONS", "true")], &["check", "bad"])
        .says("::error file=ca.toml,line=3,");
    assert_eq!(
        project.cacl(&["check", "bad", "crash", "--fail-fast", "-j1"]).results(),
        ["FAIL bad", "SKIP crash"]
    );
}

#[test]
fn checks_run_together_unless_they_depend_or_are_exclusive() {
    let meet = |me, other| {
        check(
            me,
            &format!(
                "touch {me} busy-{me}; until test -e {other}; do sleep 0.01; done; sleep 0.1; rm busy-{me}"
            ),
            "timeout = 60",
        )
    };
    let manifest = meet("a", "b")
        + &meet("b", "a")
        + &check("alone", "! ls busy-*", "exclusive = true")
        + &check("last", "test -e a -a ! -e busy-a", "depends = 'a'");
    Sandbox::new(&manifest, &[]).cacl(&["check", "-j4"]).ok().says("4 passed");
}

#[test]
fn only_what_the_chosen_checks_need_is_built() {
    let manifest = executable("good", "")
        + &executable("bad", "")
        + "[[check]]\nname = 'good'\ncommand = ['good']\n[[check]]\nname = 'bad'\ncommand = ['bad']\n\
        [[check]]\nname = 'typo'\ncommand = ['godo']\ndefault = false";
    let project = Sandbox::new(&manifest, &[("good.c", EMPTY_MAIN), ("bad.c", "oops")]);
    project.cacl(&["check", "good"]).ok();
    assert!(project.cacl(&["check"]).exits(1).results().is_empty());
    assert_eq!(
        project.cacl(&["check", "--keep-going"]).exits(1).results(),
        ["FAIL bad", "PASS good"]
    );
    project.cacl(&["check", "typo"]).exits(2).says("did you mean `good`?");
}

#[test]
fn shards_split_the_checks_and_durations_balance_them() {
    let manifest: String = ["a", "b", "c", "d", "e"].map(|name| check(name, "true", "")).concat();
    let project = Sandbox::new(
        &manifest,
        &[("times.json", r#"{ "a": 1, "b": 1, "c": 13, "d": 1, "e": 1 }"#)],
    );
    let shard = |args: &[&str]| {
        project
            .cacl(&[&["check", "--shard"], args].concat())
            .ok()
            .results()
            .concat()
            .replace("PASS ", "")
    };
    assert_eq!([shard(&["1/2"]), shard(&["2/2", "--json", "r.json"])], ["ace", "bd"]);
    assert_eq!(
        ["1/2", "2/2"].map(|part| shard(&[part, "--durations", "times.json"])),
        ["c", "abde"]
    );
    assert!(!shard(&["1/2", "--durations", "r.json"]).is_empty());
    project.cacl(&["check", "--shard", "0/2"]).exits(2);
    project.cacl(&["check", "--shard", "6/6"]).exits(3);

    project.manifest(
        &(check("setup", "true", "")
            + &check("a", "true", "depends = 'setup'")
            + &check("b", "true", "depends = 'setup'")),
    );
    assert_eq!([shard(&["1/2"]), shard(&["2/2"])], ["asetup", "bsetup"]);
}

#[test]
fn the_launcher_then_the_emulator_go_in_front_and_the_checks_own_variables_win() {
    let variants = "variants = [{ name = 'both', gtest = true, pass-pattern = '^launcher x\\nemulator' }, { name = 'neither', emulate = false, fail-pattern = '.' }]\n";
    let manifest = executable("a", "")
        + "[[check]]\nname = 'a'\ncommand = ['a']\n"
        + variants
        + &check("own", "test $OCL_ICD_VENDORS = mine", "env.OCL_ICD_VENDORS = 'mine'");
    let project = Sandbox::new(&manifest, &[("a.c", EMPTY_MAIN)]);
    let launcher = format!(
        "-DCA_GTEST_LAUNCHER={};x",
        project.script("launcher", "echo launcher $1; shift; exec \"$@\"")
    );
    project
        .cacl(&[
            "check",
            &launcher,
            "--emulator",
            &project.script("emulator", "echo emulator; exec \"$@\""),
        ])
        .ok()
        .says("3 passed");
}

#[test]
fn a_report_of_the_first_release_still_balances_shards_and_keeps_all_its_fields() {
    let old = include_str!("stored/report-1.json");
    let manifest = executable("launch", "")
        + &["a", "b", "c"].map(|name| check(name, "true", "")).concat()
        + &check("overrun", "launch k.cl k", "depends = 'launch'\ndefault = false");
    let kernel = "kernel void k(global int *x) { x[16] = 1; }";
    let project =
        Sandbox::new(&manifest, &[("old.json", old), ("launch.c", LAUNCH), ("k.cl", kernel)]);
    assert_eq!(
        project.cacl(&["check", "--shard", "1/2", "--durations", "old.json"]).results(),
        ["PASS b"]
    );

    fn assert_has_fields(new: &serde_json::Value, old: &serde_json::Value) {
        assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{new} was {old}");
        old.as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| assert_has_fields(&new[key], value));
        old.as_array()
            .and_then(|items| items.last())
            .into_iter()
            .for_each(|item| assert_has_fields(&new[0], item));
    }
    project.cacl(&["check", "overrun", "--json", "new.json"]).exits(1);
    assert_has_fields(&project.json("new.json"), &project.json("old.json"));
}

#[test]
fn arguments_go_to_the_named_checks_alone_and_failures_can_be_run_again() {
    let manifest = check("setup", "test $0 = sh && test -e mended", "default = false")
        + &check("main", "echo got $0 $1", "depends = 'setup'")
        + &check("-other", "true", "");
    let project = Sandbox::new(&manifest, &[]);
    project.cacl(&["check", "--rerun-failed"]).exits(3).says("none has failed");
    assert_eq!(
        project.cacl(&["check"]).exits(1).results(),
        ["FAIL setup", "PASS -other", "SKIP main"]
    );
    assert_eq!(project.cacl(&["check", "--", "-other"]).ok().results(), ["PASS -other"]);
    project.write("mended", "");
    assert_eq!(
        project.cacl(&["check", "--rerun-failed"]).ok().results(),
        ["PASS main", "PASS setup"]
    );
    project.cacl(&["check", "--rerun-failed"]).exits(3);
    project.cacl(&["check", "-v", "main", "--", "--size", "{a}"]).ok().says("got --size {a}");
}

#[test]
fn a_cleanup_runs_after_all_the_users_of_its_check_whatever_happened() {
    let manifest = check("stop", "echo stop >> order", "depends = 'start'")
        + &check("start", "echo start > order; test -z \"$BROKEN\"", "cleanup = 'stop'")
        + &check("fails", "sleep 0.2; echo fails >> order; false", "depends = 'start'")
        + &check("hangs", "touch started; sleep 600", "depends = 'start'\ndefault = false")
        + &check("skips", "exit 77", "skip-code = 77\ncleanup = 'tidy'\ndefault = false")
        + &check("tidy", "true", "default = false");
    let project = Sandbox::new(&manifest, &[]);
    for args in [&["check", "-j4", "--fail-fast"][..], &["check", "fails", "--shard", "1/2"]] {
        assert_eq!(
            project.cacl(args).exits(1).results(),
            ["FAIL fails", "PASS start", "PASS stop"]
        );
        assert_eq!(project.read("order"), "start\nfails\nstop\n");
    }
    assert_eq!(
        project.cacl_with(&[("BROKEN", "1")], &["check"]).results(),
        ["FAIL start", "PASS stop", "SKIP fails"]
    );
    project.cacl(&["check", "skips"]).exits(3).says("PASS");

    let mut child = project.spawn(&["check", "hangs"]);
    wait_until("it starts", || project.has("started"));
    project.tool("sh", &["-c", &format!("kill -INT {}", child.id())]).ok();
    assert_eq!(
        (child.wait().unwrap().code(), &*project.read("order")),
        (Some(130), "start\nstop\n")
    );
    project.manifest(&check("a", "true", "cleanup = 'b'"));
    project.cacl(&["list"]).exits(2).says("`b`");
}

#[test]
fn patterns_search_a_log_that_is_larger_than_the_memory() {
    // The hole costs no disk.
    let script = "echo first; truncate -s 2G \"$(readlink /proc/$$/fd/1)\"; echo; echo all done";
    let patterns = "pass-pattern = ['^first$', '^all done$']\nfail-pattern = 'ERROR: .*'";
    let project = Sandbox::new(&check("flood", script, patterns), &[]);
    project.cacl(&["build"]).ok();
    project.tool("sh", &["-c", "ulimit -v 1000000; \"$0\" check", CACL]).ok().says("1 passed");
}

#[test]
fn clean_leaves_what_a_user_put_in_a_build_directory_that_was_empty() {
    let project = Sandbox::new(&executable("a", ""), &[("a.c", EMPTY_MAIN)]);
    project.cacl(&["build", "--build-dir", "out", "--link", "direct,loader"]).ok();
    let own = ["out/link-direct/bin/mine", "out/notes.txt"];
    own.iter().for_each(|path| project.write(path, "mine"));
    project.cacl(&["clean", "--build-dir", "out"]).ok().says("left 2 files");
    let left =
        project.tool("sh", &["-c", "find out ! -type d ! -path '*/.*' | LC_ALL=C sort | xargs"]);
    assert_eq!(left.stdout.trim(), own.join(" "));
    own.iter().for_each(|path| std::fs::remove_file(project.path(path)).unwrap());
    project.cacl(&["clean", "--build-dir", "out"]).ok();
    assert!(!project.has("out"));
}

#[test]
fn any_exit_code_leaves_the_verdict_to_patterns_and_signals() {
    let keys = "exit-code = 'any'\npass-pattern = 'fine'";
    let scripts = [("a", "echo fine; exit 9"), ("b", "exit 0"), ("c", "echo fine; kill -9 $$")];
    let project =
        Sandbox::new(&scripts.map(|(name, script)| check(name, script, keys)).concat(), &[]);
    assert_eq!(project.cacl(&["check"]).results(), ["FAIL b", "FAIL c", "PASS a"]);
}
