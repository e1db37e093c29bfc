//! No check outlives its run, and terminals are shared properly.

use crate::sandbox::*;

/// Leaves a child in its group and one outside it, both deaf to polite signals.
const SPAWNER: &str = "trap '' TERM INT; sleep 600 & echo $! > ids; setsid sleep 600 & echo $! $$ >> ids; touch started";

#[track_caller]
fn assert_none_survives(project: &Sandbox) {
    for id in project.read("ids").split_whitespace() {
        let status = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        assert!(status.is_empty() || status.contains(") Z "), "{status}");
    }
}

#[test]
fn a_check_that_ends_or_times_out_leaves_no_process() {
    let project = Sandbox::new(
        &(check("ends", SPAWNER, "") + &check("hangs", &format!("{SPAWNER}; wait"), "timeout = 1")),
        &[],
    );
    project.cacl(&["check", "ends"]).ok();
    assert_none_survives(&project);
    project.cacl(&["check", "hangs"]).exits(1).says("timed out after 1 s");
    assert_none_survives(&project);
}

#[test]
fn a_daemon_that_has_ended_does_not_stay_as_a_zombie() {
    let script =
        "(sleep 600 & echo $! > id); kill $(cat id); while kill -0 $(cat id); do sleep 0.01; done";
    let project = Sandbox::new(&check("waits", script, "timeout = 120"), &[]);
    project.cacl(&["check"]).ok();
    project.cacl(&["run", "--timeout", "120", "--", "sh", "-c", script]).ok();
}

#[test]
fn an_interrupted_check_or_build_leaves_no_process() {
    let script = format!("{SPAWNER}; wait");
    let generator = format!(
        "[[generate]]\nname = 'g'\ncommand = ['sh', '-c', '''{script}''']\noutputs = 'g.h'\n"
    );
    for (verb, signal, status) in [("check", "INT", 130), ("build", "TERM", 143)] {
        let project = Sandbox::new(&(check("hangs", &script, "") + &generator), &[]);
        let mut child = project.spawn(&[verb]);
        wait_until("it starts", || project.has("started"));
        project.tool("sh", &["-c", &format!("kill -{signal} {}", child.id())]).ok();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_none_survives(&project);
    }
}

#[test]
fn a_terminal_gets_a_bar_and_a_terminal_check_gets_the_terminal() {
    let manifest = executable("a", "")
        + &check(
            "asks",
            "test -t 0 -a -t 1 && stty -echo && stty echo",
            "terminal = true\ntimeout = 60",
        )
        + &check("quiet", "test ! -t 0 -a ! -t 1", "");
    let project = Sandbox::new(&manifest, &[("a.c", EMPTY_MAIN)]);
    let on_terminal = |verb| {
        Run::of(
            project
                .command("script", &["-qec", &format!("\"$CACL\" {verb}"), "/dev/null"])
                .env("CACL", CACL)
                .env("TERM", "xterm")
                .env_remove("CI"),
        )
    };
    on_terminal("build").ok().says("\u{1b}[2K").never_says("[1/");
    on_terminal("check").ok().says("2 passed");
}
