//! A build redoes all that a change touches, and nothing else.

use crate::sandbox::*;
use std::fs;
use std::os::unix::process::CommandExt;

const REBUILD_A: [&str; 2] = ["compile a.c", "link bin/a"];

fn project() -> Sandbox {
    let manifest = executable("a", "includes = ['first', 'second']") + &executable("b", "");
    let source = "#include <stdio.h>\n#include <n.h>\n#ifndef M\n#define M 0\n#endif\nint main(void) { printf(\"%d\", N + M); }";
    Sandbox::new(&manifest, &[("a.c", source), ("b.c", EMPTY_MAIN), ("second/n.h", "#define N 1")])
}

#[test]
fn edits_rebuild_exactly_what_they_touch() {
    let project = project();
    let build = || project.cacl(&["build", "--explain"]).ok();
    build();
    assert!(build().says("nothing to do").steps().is_empty());

    // The same size and the same modification time.
    let modified = project.path("second/n.h").metadata().unwrap().modified().unwrap();
    project.write("second/n.h", "#define N 2");
    fs::File::open(project.path("second/n.h")).unwrap().set_modified(modified).unwrap();
    project.cacl(&["build", "--dry-run"]).ok().says("# compile a.c").never_says("b.c");
    assert_eq!(project.output_of("a"), "1");
    assert_eq!(build().says("second/n.h changed").steps(), REBUILD_A);
    assert_eq!(project.output_of("a"), "2");

    project.write("first/n.h", "#define N 3");
    assert_eq!(build().says("first/n.h is new").steps(), REBUILD_A);
    fs::remove_file(project.path("first/n.h")).unwrap();
    assert_eq!(build().steps(), REBUILD_A);
    fs::remove_file(project.path("build/bin/b")).unwrap();
    assert_eq!(build().says("bin/b is missing").steps(), ["link bin/b"]);
    project.write("build/bin/b", "spoiled");
    assert_eq!(build().steps(), ["link bin/b"]);
    assert_eq!(
        project.cacl(&["build", "--link", "static"]).ok().steps(),
        ["link bin/a", "link bin/b"]
    );
}

#[test]
fn an_edit_made_while_a_build_waits_for_another_is_built() {
    let project = project();
    project.cacl(&["build"]).ok();
    let lock = fs::File::open(project.path("build/.cacl/lock")).unwrap();
    lock.lock().unwrap();
    let mut waiting = project.spawn(&["build", "-j2"]);
    // Long enough for it to have examined the header. The result is the same if it has not.
    std::thread::sleep(std::time::Duration::from_millis(500));
    project.write("second/n.h", "#define N 2");
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop(lock);
    assert!(waiting.wait().unwrap().success());
    assert_eq!(project.output_of("a"), "2");
}

#[test]
fn flags_the_environment_and_the_compiler_itself_count() {
    let project = project();
    project.write("extra/stdio.h", "#include_next <stdio.h>\n#define M 20");
    let compiler = project.script("compiler", "exec cc \"$@\"");
    let build = |variables: &[(&str, &str)]| {
        project.cacl_with(variables, &["build", "a"]).ok();
        project.output_of("a")
    };
    assert_eq!(build(&[("CFLAGS", "-DM=10")]), "11");
    assert_eq!(build(&[]), "1");
    assert_eq!(build(&[("CPATH", &project.text_path("extra"))]), "21");
    assert_eq!(build(&[("CC", &compiler)]), "1");
    project.script("compiler", "exec cc -DM=30 \"$@\"");
    assert_eq!(build(&[("CC", &compiler)]), "31");
}

#[test]
fn a_build_with_nothing_to_do_starts_no_compiler() {
    let project = Sandbox::new(
        &executable("a", "flags = [{ when = 'gcc', then = '-Wall' }]"),
        &[("a.c", EMPTY_MAIN)],
    );
    let compiler = project.script("compiler", "echo >> \"$0.log\"; exec cc \"$@\"");
    project.cacl_with(&[("CC", &compiler)], &["build"]).ok();
    fs::remove_file(project.path("compiler.log")).unwrap();
    project.cacl_with(&[("CC", &compiler)], &["build"]).ok();
    assert!(!project.has("compiler.log"));
}

#[test]
fn a_header_edited_during_its_compilation_is_seen_next_time() {
    let project = project();
    let script = "\"$@\"; cd ..; test -e once || { sleep 0.05; echo '#define N 9' > second/n.h; touch once; }";
    let args = ["build", "a", "--launcher", &project.script("launcher", script)];
    project.cacl(&args).ok();
    project.cacl(&args).ok();
    assert_eq!(project.output_of("a"), "9");
}

#[test]
fn a_killed_build_and_a_torn_journal_leave_nothing_stale() {
    let project = project();
    // The first compilation leaves half an object, and hangs.
    let script = "\"$@\"; test -e ../once && exit; for o in .cacl/objects/a/*.o; do echo half > $o; done; touch ../once; sleep 600";
    let args = ["build", "a", "--launcher", &project.script("launcher", script)];
    let mut child = project
        .command(CACL, &args)
        .process_group(0)
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the compiler hangs", || project.has("once"));
    project.tool("sh", &["-c", &format!("kill -9 -{}", child.id())]).ok();
    child.wait().unwrap();
    project.cacl(&args).ok();

    let journal = fs::read(project.path("build/.cacl/journal")).unwrap();
    for (round, length) in [journal.len() - 1, journal.len() / 2, 3].into_iter().enumerate() {
        project.write("build/.cacl/journal", &journal[..length]);
        project.write("second/n.h", format!("#define N {round}"));
        project.cacl(&args).ok();
        assert_eq!(project.output_of("a"), round.to_string());
        project.cacl(&args).ok().says("nothing to do");
    }
}

#[test]
fn two_builds_at_once_do_each_step_once() {
    let project = project();
    let runs = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| project.cacl(&["build"]).ok()))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(runs.iter().flat_map(Run::steps).filter(|step| *step == "compile a.c").count(), 1);
    assert_eq!(project.output_of("a"), "1");
}

#[test]
fn a_failure_stops_the_build_unless_it_keeps_going() {
    let project = project();
    project.write("a.c", "\noops");
    project.cacl(&["build", "--dry-run"]).ok();
    assert!(!project.has("build"));
    let variables = [("GITHUB_ACTIONS", "true"), ("GITHUB_WORKSPACE", &project.text_path(""))];
    project.cacl_with(&variables, &["build", "-j1"]).exits(1).says("::error file=a.c,line=2,");
    assert!(!project.has("build/bin/b"));
    project.cacl(&["build", "-j1", "--keep-going"]).exits(1);
    assert!(project.has("build/bin/b"));
}

#[test]
fn clean_takes_only_what_was_built_and_what_checks_list() {
    let project = Sandbox::new(
        &(executable("a", "")
            + &check("c", "touch left.txt", "clean = ['left.txt', 'link/file', 'kept']")),
        &[("a.c", EMPTY_MAIN)],
    );
    let outside = Sandbox::new("", &[("file", "")]);
    std::os::unix::fs::symlink(&outside.root, project.path("link")).unwrap();
    project.write("kept/mine.txt", "");
    for directory in ["build", "kept", "."] {
        project.cacl(&["build", "--build-dir", directory]).ok();
        project.cacl(&["check", "--build-dir", directory]).ok();
        project.cacl(&["clean", "--build-dir", directory]).ok();
        assert_eq!(
            project.tool("sh", &["-c", "find . | LC_ALL=C sort | xargs"]).stdout,
            ". ./a.c ./ca.toml ./kept ./kept/mine.txt ./link\n"
        );
    }
    assert!(outside.has("file"));
}

#[test]
fn files_that_a_command_only_names_are_tracked_too() {
    let manifest = "[[generate]]\nname = 'g'\ncommand = ['sh', 'g.sh', 'g.log']\nstdout = 'g.h'\n"
        .to_owned()
        + &executable("a", "depends = 'g'\nlink-flags = ['-L{source-dir}', '-lv']");
    let files =
        [("a.c", "#include <g.h>\nextern int v; int main(void) { return G + v; }"), ("g.log", "")];
    let project = Sandbox::new(&manifest, &files);
    let generate = |value| project.write("g.sh", format!("echo >> $1; echo '#define G {value}'"));
    let archive = |value| {
        project
            .tool(
                "sh",
                &[
                    "-c",
                    &format!("echo 'int v = {value};' | cc -xc -c - -o v.o && ar rcs libv.a v.o"),
                ],
            )
            .ok()
    };
    generate(1);
    archive(10);
    project.cacl(&["run", "--", "a"]).exits(11);
    generate(2);
    project.cacl(&["run", "--", "a"]).exits(12);
    archive(20);
    project.cacl(&["run", "--", "a"]).exits(22);
    project.cacl(&["build"]).ok().says("nothing to do");
}

#[test]
fn what_leaves_the_plan_is_removed_and_response_files_are_tracked() {
    let manifest =
        "options.OLD = true\n[[configure]]\nwhen = 'OLD'\ninput = 'c.in'\noutput = 'c.h'\n"
            .to_owned()
            + &executable("old", "when = 'OLD'")
            + "[[executable]]\nname = 'a'\nsources = ['**/a.c']\nflags = '@{source-dir}/flags'\n[[copy]]\nname = 'c'\nfiles = 'a.c'\nto = 'share'";
    let files = [
        ("c.in", ""),
        ("old.c", EMPTY_MAIN),
        ("a.c", "int main(void) { return R; }"),
        ("flags", "-DR=1"),
    ];
    let project = Sandbox::new(&manifest, &files);
    project.cacl(&["build"]).ok();
    project.write("flags", "-DR=2");
    project.cacl(&["run", "-DOLD=OFF", "--", "a"]).exits(2);
    assert!(!project.has("build/bin/old") && !project.has("build/generated/c.h"));
    project.cacl(&["build", "--build-dir", "second"]).ok();
    project.cacl_with(&[("CC", "nope")], &["build"]).exits(1).says("name another with CC");
}

#[test]
fn headers_are_tracked_whatever_their_names_and_their_sources_are() {
    let names = ["back\\ slash.h", "two\\\\ more.h", "mid\\dle.h", "$a #b: c.h"];
    let includes: String = names.iter().map(|name| format!("#include \"{name}\"\n")).collect();
    let manifest = "[[executable]]\nname = 'a'\nsources = \"new\\nline/a\\n.c\"\nlink = 'none'";
    let project = Sandbox::new(manifest, &[("new\nline/a\n.c", &(includes + EMPTY_MAIN))]);
    let touch = |name: &str, text: &str| project.write(&format!("new\nline/{name}"), text);
    names.iter().for_each(|name| touch(name, ""));
    let versions = (11..40).map(|version| format!("clang-{version}")).chain(["clang".into()]);
    let clang = versions.filter_map(|name| which::which(name).ok()).next_back().unwrap();
    for variables in [[("CC", "cc")], [("CC", clang.to_str().unwrap())]] {
        project.cacl_with(&variables, &["build"]).ok();
        for name in names {
            project.cacl_with(&variables, &["build"]).ok().says("nothing to do");
            touch(name, "\n");
            project.cacl_with(&variables, &["build"]).ok().says("link bin/a");
        }
    }
}

#[test]
fn a_header_in_a_generated_directory_rebuilds_its_users_at_once() {
    let manifest = "[[generate]]\nname = 'g'\ncommand = ['cp', 'in.h', '{build-dir}/generated/d/x.h']\noutputs = 'd/'\n"
        .to_owned()
        + &executable("a", "depends = 'g'");
    let project =
        Sandbox::new(&manifest, &[("a.c", "#include \"d/x.h\"\nint main(void) { return X; }")]);
    for code in [1, 2] {
        project.write("in.h", format!("#define X {code}"));
        project.cacl(&["build"]).ok();
        project.tool("build/bin/a", &[]).exits(code);
        project.cacl(&["build"]).ok().says("nothing to do");
    }
}

#[test]
fn a_header_that_hides_another_is_seen_although_its_directory_is_new() {
    let files = [
        ("a.c", "#include <d/e/x.h>\nint main(void) { return X; }"),
        ("late/d/e/x.h", "#define X 1"),
    ];
    let project = Sandbox::new(&executable("a", "includes = ['early', 'late']"), &files);
    project.cacl(&["build"]).ok();
    project.write("early/d/other.h", "");
    project.cacl(&["build"]).ok();
    project.write("early/d/e/x.h", "#define X 2");
    project.cacl(&["build"]).ok();
    project.tool("build/bin/a", &[]).exits(2);
}
