//! The jobserver, and command lines that are too long for the system.

use crate::sandbox::*;

/// Waits until two such commands have started, then notes how many are running.
const COUNTING: &str = "touch running.$$ started.$$; for n in $(seq 600); do [ $(ls started.* | wc -l) -ge 2 ] && break; sleep 0.1; done\n\
    sleep 0.2; ls running.* | wc -l >> counts; rm running.$$";

fn most_at_once(project: &Sandbox) -> Option<u32> {
    project.read("counts").lines().map(|line| line.trim().parse().unwrap()).max()
}

#[test]
fn under_make_the_jobserver_limits_steps() {
    let manifest = "[[generate]]\nname = 'g'\nfor-each = [1, 2, 3, 4, 5]\ncommand = ['sh', 'count']\nstdout = '{each}'";
    let rules = format!("all:\n\t+'{CACL}' build -j8\n");
    let project = Sandbox::new(manifest, &[("count", COUNTING), ("Makefile", &rules)]);
    Run::of(project.command("make", &["-j2"]).env_remove("CARGO_MAKEFLAGS"))
        .ok()
        .never_says("jobserver");
    assert_eq!(most_at_once(&project), Some(2));
}

#[test]
fn a_generator_that_runs_make_shares_the_jobs() {
    let manifest = "[[generate]]\nname = 'g'\ncommand = 'make'\nstdout = 'log'";
    let project = Sandbox::new(
        manifest,
        &[("count", COUNTING), ("Makefile", "all: a b c d\na b c d:\n\tsh count\n")],
    );
    project.cacl(&["build", "-j2"]).ok().never_says("jobserver");
    assert_eq!(most_at_once(&project), Some(2));
}

#[test]
fn long_command_lines_go_through_response_files_with_their_text_intact() {
    let many = |entry: &dyn Fn(usize) -> String, count| (0..count).map(entry).collect::<String>();
    let defines = many(&|n| format!("'A_RATHER_LONG_NAME_{n:040}',"), 1_600);
    let objects = "objects/".to_owned() + &format!("{}/", "d".repeat(200)).repeat(12);
    let manifest = format!(
        "target-defaults.link = 'none'\n[[library]]\nname = 'l'\nsources = '{objects}*.o'\n"
    ) + &executable(
        "a",
        &format!(
            "libraries = 'l'\ndefines = [{defines}]\nstring-defines.TEXT = '''a \"b\" \\ 'c' '''"
        ),
    ) + &format!("[[executable]]\nname = 'b'\nsources = ['b.c', '{objects}*.o']");
    let main = "#include <stdio.h>\nint main(void) { printf(\"%s\", TEXT); }";
    let project = Sandbox::new(&manifest, &[("a.c", main), ("b.c", EMPTY_MAIN), ("empty.c", "")]);
    project.tool("cc", &["-c", "empty.c"]).ok();
    let object = std::fs::read(project.path("empty.o")).unwrap();
    (0..1_000).for_each(|n| project.write(&format!("{objects}{n}.o"), &object));
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "a \"b\" \\ 'c' ");
    assert_eq!(std::fs::read_dir(project.path("build/.cacl/responses")).unwrap().count(), 3);
    project.cacl(&["build"]).ok().says("nothing to do");
}

#[test]
fn the_longest_chain_of_steps_starts_first() {
    let main = "int main(void) { return 0; }\n";
    let long = format!("{main}// {}", "x".repeat(50_000));
    let manifest = "[[executable]]\nname = '{each:stem}'\nfor-each = ['a.c', 'b.c', 'c.cpp']\n\
        sources = ['{each}']\nlink = 'none'";
    let project = Sandbox::new(manifest, &[("a.c", main), ("b.c", &long), ("c.cpp", main)]);
    let run = project.cacl(&["build", "-j1"]).ok();
    let compiled = run.all.lines().filter_map(|line| Some(line.split_once("] compile ")?.1));
    assert_eq!(Vec::from_iter(compiled), ["c.cpp", "b.c", "a.c"]);
}
