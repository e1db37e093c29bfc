//! A finding that was made fails the run, and coverage arrives, whatever befalls the process.

use crate::runners::RUNNER;
use crate::sandbox::*;

fn project(checks: &str) -> Sandbox {
    let program = "[[executable]]\nname = 'unlucky'\nsources = ['unlucky.c', 'runner.c']\nflags = '-w'\n\
                   [check-defaults]\ndepends = 'unlucky'\n";
    let files = [("unlucky.c", include_str!("files/unlucky.c")), ("runner.c", RUNNER)];
    Sandbox::new(&format!("{program}{checks}"), &files)
}

#[test]
fn a_finding_fails_its_check_when_no_report_can_be_written() {
    let mishaps = ["disk-full", "no-descriptors", "other-user", "descriptors-reused", "killed"];
    let both = |mishap| {
        ["overrun", "fine"].map(|kernel| {
            check(
                &format!("{mishap} {kernel}"),
                &format!("unlucky {mishap} {kernel}; true"),
                "min-launches = 1",
            )
        })
    };
    let deleted = check("deleted", "unlucky reports-deleted overrun", "");
    let project = project(&(mishaps.map(both).concat().concat() + &deleted));
    project
        .cacl(&["check", "--json", "r.json"])
        .exits(1)
        .says("deleted: 1 finding whose report was lost");
    let report = project.json("r.json");
    for pair in report["checks"].as_array().unwrap().chunks_exact(2) {
        let place = &pair[0]["findings"][0]["place"];
        assert_eq!(
            (&pair[0]["status"], &pair[1]["status"]),
            (&"failed".into(), &"passed".into()),
            "{pair:?}"
        );
        assert_eq!(
            (&place["file"], &place["line"]),
            (&project.text_path("unlucky.c").into(), &16.into())
        );
    }
    assert_eq!(project.read("own.txt"), "");
}

#[test]
fn a_process_without_the_shared_memory_opens_its_report_in_time() {
    // With a wrong key it cannot use the memory, as in a container.
    let cut_off = r#"CACL_LISTENER=$(echo "$CACL_LISTENER" | sed 's/"key":[0-9]*/"key":1/')"#;
    let checks = ["no-descriptors", "other-user"]
        .map(|mishap| check(mishap, &format!("{cut_off} unlucky {mishap} overrun; true"), ""));
    let run = project(&checks.concat()).cacl(&["check"]).exits(1).says("unlucky.c:16:");
    assert_eq!(run.results(), ["FAIL no-descriptors", "FAIL other-user"]);
}

#[test]
fn a_process_that_can_reach_neither_files_nor_shared_memory_ends_itself() {
    let project =
        project(&check("sealed", "unset CACL_LISTENER; unlucky no-descriptors overrun", ""));
    project.cacl(&["check"]).exits(1).says("ending the process, so that the finding is not lost");
}

#[test]
fn coverage_and_launches_survive_a_kill_and_a_quick_exit() {
    let project = project(&check("both", "unlucky killed fine; unlucky disk-full fine", ""));
    project.cacl(&["check", "--coverage", "c.info"]).ok().says("both: 2 kernels launched");
    let tracefile = project.read("c.info");
    assert!(tracefile.contains("DA:16,0\n") && tracefile.contains("DA:19,32\n"), "{tracefile}");
}

#[test]
fn neither_a_retry_nor_the_end_of_a_check_hides_a_finding() {
    let server = "setsid sh -c 'touch up; until test -e asked; do sleep 0.01; done; unlucky quick overrun; touch done' &\n\
                  until test -e up; do sleep 0.01; done";
    let client = "touch asked; until test -e done; do sleep 0.01; done";
    let project = project(
        &(check("once", "test -e tried || { touch tried; unlucky quick overrun; }", "retries = 2")
            + &check("server", server, "")
            + &check("client", client, "depends = 'server'\ntimeout = 60")),
    );
    assert_eq!(project.cacl(&["check", "once"]).exits(1).results(), ["FAIL once"]);
    project
        .cacl(&["check", "client"])
        .exits(1)
        .says("from a process that outlived it")
        .says("failed: server");
}

#[test]
fn reports_are_written_even_if_the_list_of_failures_cannot_be() {
    let project =
        project(&check("fine", "unlucky quick fine; mkdir -p build/.cacl/failed.json/x", ""));
    project.cacl(&["check", "--coverage", "c.info"]).ok().says("--rerun-failed will not know");
    assert!(project.read("c.info").contains("DA:19,16\n"));
}
