//! `cacl debug`, through its prompt and through the Debug Adapter Protocol.

use crate::sandbox::*;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

const KERNELS: &str = include_str!("files/debugged.cl");

fn project(more: &str) -> Sandbox {
    let check = "[[check]]\nname = 'pairs'\ncommand = ['two_groups', 'cl/k.cl', 'pairs']\n";
    Sandbox::new(
        &format!("{}{check}{more}", executable("two_groups", "")),
        &[("two_groups.c", include_str!("files/two_groups.c")), ("cl/k.cl", KERNELS)],
    )
}

/// Puts in place of each `@word` the number of the line whose comment is that word.
fn numbered(text: &str) -> String {
    (1..).zip(KERNELS.lines()).fold(text.into(), |text, (number, line)| {
        match line.split_once("// ") {
            Some((_, word)) => text.replace(&format!("@{word}"), &number.to_string()),
            None => text,
        }
    })
}

fn debug(project: &Sandbox, args: &[&str], script: &str) -> Run {
    project.write("script", numbered(script));
    let mut command = project.command(CACL, &[&["debug"], args].concat());
    Run::of(command.stdin(File::open(project.path("script")).unwrap()))
}

fn debug_kernel(kernel: &str, script: &str) -> Run {
    debug(&project(""), &["--", "two_groups", "cl/k.cl", kernel], script)
}

/// Each line of `expected` must be part of a line of the output, in this order.
#[track_caller]
fn shows(run: &Run, expected: &str) {
    let mut lines = run.stdout.lines();
    for wanted in numbered(expected).lines().map(str::trim) {
        assert!(lines.any(|line| line.contains(wanted)), "`{wanted}` is not next in:\n{}", run.all);
    }
}

/// The numbers of the source lines that were shown.
fn lines_shown(run: &Run) -> String {
    Vec::from_iter(run.stdout.lines().filter_map(|line| Some(line.split_once('\t')?.0))).join(" ")
}

#[test]
fn a_script_finds_an_off_by_one_from_its_finding() {
    let script =
        "run\nbt\nprint k\nprint count\nacross first + k\nup\nprint i\nworkitem 15\ncontinue";
    let run = debug(&project(""), &["pairs"], script).exits(1);
    shows(
        &run,
        "cl/k.cl:@add:12: error[out-of-bounds]: read of 4 bytes at offset 64 of argument `in`
         [work-item (14, 0, 0), local (6, 0, 0) in group (1, 0, 0)]
         first=14, count=2) at cl/k.cl:@add
         #0  window (in=0x
         <out>, n=16) at cl/k.cl:@call
         k = 2
         count = 2
         (8, 0, 0): 10
         (14, 0, 0): 16
         (15, 0, 0): <not in `window`>
         i = 14
         [work-item (15, 0, 0), local (7, 0, 0) in group (1, 0, 0)] waiting
         at cl/k.cl:@test
         out: 30 60 90
         The program exited with status 0.",
    );
    assert_eq!(run.all.matches("error[out-of-bounds]").count(), 1, "{}", run.all);
}

#[test]
fn steps_go_into_over_and_out_and_follow_one_work_item() {
    let script = "catch off\nbreak pairs workitem 9\nrun\nnext 2\nstep\nnext 3\nfinish\nnext\nprint total\n\
                  workitem 15\nnext\nnext\nnext";
    let run = debug_kernel("pairs", script).exits(1);
    let path = "@first @test @call @entry @planted @add @planted @call @store @test @edge @end";
    assert_eq!(lines_shown(&run), numbered(path), "{}", run.all);
    shows(&run, "Breakpoint 1, reached by work-item (9, 0, 0)\ntotal = 300\nThe program exited");
    // With `catch off`, the finding is shown at the end.
    run.says("error[out-of-bounds]");
}

#[test]
fn breakpoints_have_conditions_and_move_to_the_next_code_in_their_function() {
    let script = "break k.cl:@gap if i == 11\ntbreak window\nbreak cl/k.cl:@heading\nignore 3 1\n\
                  break k.cl:@inner\nbreak other.cl:@first\ncatch off\n\
                  run\ncontinue\ncontinue\ninfo breakpoints\ncontinue";
    let run = debug_kernel("pairs", script);
    assert_eq!(lines_shown(&run), numbered("@entry @first @test"), "{}", run.all);
    shows(
        &run,
        "Temporary breakpoint 2, reached by 8 work-items
         Breakpoint 3, reached by 8 work-items: (8, 0, 0),
         Breakpoint 1, reached by work-item (11, 0, 0)
         Breakpoint 1 in pairs at cl/k.cl:@test, if i == 11, hit 1 time
         Breakpoint 3 in pairs at cl/k.cl:@first, hit 2 times",
    );
    run.says("warning: breakpoint 4").says("is in no kernel that ran; their code is in cl/k.cl");
}

#[test]
fn a_line_stops_once_for_each_round_of_its_loop_and_once_for_each_statement() {
    let script = "break @round if k == 3 workitem 2\nbreak @choice workitem 2\nrun\nprint sum\n\
                  continue\nprint sum\ncontinue\nrun\ndelete\nnext\nprint sum";
    let run = debug_kernel("rounds", script).ok();
    assert_eq!(lines_shown(&run), numbered("@round @choice @round @choice"), "{}", run.all);
    shows(&run, "sum = 30\nsum = 100\nThe program exited\nsum = 100");
}

#[test]
fn values_have_their_source_names_and_types() {
    check_values(&project(""), "cl/k.cl");
}

#[test]
#[ignore = "needs CACL_CLANG and its version of llvm-spirv on PATH, which .ci/run installs"]
fn values_in_a_module_from_llvm_spirv_have_them_too() {
    let (project, clang) = (project(""), std::env::var("CACL_CLANG").unwrap());
    project.tool(&clang, &["-c", "-g", "-O0", "-target", "spir64", "-emit-llvm", "cl/k.cl"]).ok();
    project.tool(&clang.replace("clang", "llvm-spirv"), &["k.bc", "-o", "k.spv"]).ok();
    check_values(&project, "k.spv");
    let run = debug(&project, &["--", "two_groups", "k.spv", "pairs"], "break window\nrun");
    shows(&run, "first=0, count=2) at cl/k.cl:@entry");
}

fn check_values(project: &Sandbox, file: &str) {
    let cases = [
        (
            "p",
            "{position = {1, 2.5, -3, 0.1}, tags = {7, 8, 255}, light = LIT, whole = 1065353216, real = 1, next = 0x",
        ),
        ("partly", "{<uninitialised>, 4, <uninitialised>}"),
        ("wide", "0.3333333333333333"),
        ("is_odd", "true"),
        ("negative / 2", "-2500000000"),
        ("n", "3"),
        ("table", "{{1, 2, 3}, {-4, -5, -6}}"),
        ("row[1] + *mine", "25"),
        ("tile", "{0, 10, 20, 30, 40, 50, 60, 70}"),
        ("mine - tile", "3"),
        ("mine[5]", "<out of bounds: 4 bytes at offset 32 of `tile`, which has 32 bytes>"),
        ("in[id]@3", "{30, 40, 50}"),
        ("*(global int4 *)in", "{0, 10, 20, 30}"),
        ("p.next->next->position.zyx", "{-3, 2.5, 1}"),
        ("p.position * 2 + 1", "{3, 6, -5, 1.2}"),
        ("p.position > 1.5f", "{0, -1, 0, 0}"),
        ("many.hi.s1 + many[2]", "7"),
        ("p.light == LIT ? (uchar)-1 : 1 / 0", "255"),
        ("(-1 < 1u) + (1 << 33) + 7 / 2.0", "5.5"),
        ("(p.light ? 1 : 2.0) / 2", "0.5"),
        ("(p.light ? -1 : 1u) > 0", "1"),
        ("p.light ? 9 : many.lo", "{9, 9, 9, 9}"),
        ("many.lo > 1 ? p.position : 0", "{0, 0, -3, 0.1}"),
        ("p.light ? mine - tile : 0", "3"),
        (
            "tile[7]@1000",
            "{70, <out of bounds: 4 bytes at offset 32 of `tile`, which has 32 bytes>, …}",
        ),
        ("sizeof(Particle) + sizeof p.tags", "51"),
        ("get_global_id(0) + get_num_groups(0)", "5"),
    ];
    let prints: String = cases.iter().map(|(it, _)| format!("print {it}\n")).collect();
    let script = format!(
        "break @inner workitem 3\nrun\n{prints}print/x p.whole\nwhatis mine\nwhatis in\nptype Particle\n\
         across *mine / 20\nworkitem local 6\nprint mine\nadvance @outer\nprint n"
    );
    let run =
        debug(project, &["--", "two_groups", file, "kinds"], &script).ok().never_says("error");
    shows(&run, &String::from_iter(cases.map(|(it, value)| format!("{it} = {value}\n"))));
    shows(
        &run,
        "p.whole = 0x3f800000
         type = local int *
         type = global const int *
         uchar tags[3];
         (0, 0, 0) to (1, 0, 0): 0
         (6, 0, 0) to (7, 0, 0): 3
         <tile+6>
         reached by work-item (6, 0, 0)
         n = 16",
    );
}

#[test]
fn an_expression_that_opencl_c_refuses_gets_an_error_and_no_value() {
    let script = "break @inner\nrun\nprint many * 2.5f\nprint 1 << 0.5\nprint (Particle)1\n\
                  print many ? p.position : 0";
    debug_kernel("kinds", script)
        .says("error: `*` cannot mix a vector of integers with a floating-point value")
        .says("error: `<<` needs integers")
        .says("error: cannot cast to `Particle`")
        .says("error: a vector before `?` must have integers, as many as those after it");
}

#[test]
fn a_member_whose_type_has_no_name_shows_as_such() {
    let project = project("");
    project.write(
        "u.cl",
        "kernel void k(global int *in, global int *out, int n) {
           struct { union { int i; float f; } u; } s = {{1}};
         }",
    );
    let run = debug(&project, &["--", "two_groups", "u.cl", "k"], "start\nptype s").ok();
    shows(&run, "type = struct {\nunion {…} u;");
}

#[test]
fn values_in_cpp_include_members_bases_and_references() {
    let project = project("");
    project.write(
        "p.clcpp",
        "namespace limits { constant int most = 7; }
         struct Base { int offset; };
         template <class T> struct Box : Base {
           T value;
           void add_to(int &sum) const {
             sum += value + offset + limits::most;
           }
         };
         kernel void k(global int *in, global int *out, int n) {
           Box<float> box;
           box.value = 1.5f, box.offset = 2;
           box.add_to(n);
         }",
    );
    let script =
        "break Box::add_to\nrun\nprint *this\nprint value * sum + limits::most\nup\nwhatis box";
    let run = debug(&project, &["--", "two_groups", "p.clcpp", "k", "-cl-std=CLC++"], script).ok();
    shows(&run, "sum=16) at p.clcpp:6\n*this = {offset = 2, value = 1.5}\nmost = 31\nBox<float>");
}

#[test]
fn a_watch_names_its_writers_in_later_launches_too() {
    let args = ["--", "two_groups", "cl/k.cl", "rounds", "", "-DAGAIN"];
    let run = debug(&project(""), &args, "watch out[6]\nrun\ncontinue\ncontinue").ok();
    let write = "Written at cl/k.cl:@racy by 2 work-items: (12, 0, 0), (13, 0, 0)";
    shows(
        &run,
        &format!("{write}\nOld value = 0\nNew value = 100\n{write}\nOld value = 100\nexited"),
    );

    let run = debug_kernel(
        "kinds",
        "start\nwatch tile[5]\nwatch p.position\ncontinue\ncontinue\ncontinue",
    );
    shows(
        &run,
        "Watchpoint 2: p.position
         New value = {1, 2.5, -3, 0.1}
         Written at cl/k.cl:@share by work-item (5, 0, 0)
         Old value = <uninitialised>
         New value = 50
         exited",
    );
    run.says("Watchpoint 1 (tile[5]) is deleted, as its work-group has ended");
}

#[test]
fn findings_are_those_of_a_normal_run_and_suppressed_ones_do_not_stop() {
    let (project, far) = (project(""), ["--", "two_groups", "cl/k.cl", "far"]);
    let message = "write of 4 bytes at offset 4000 of argument `out`";
    project.cacl(&[&["run"], &far[..]].concat()).exits(1).says(message);
    debug(&project, &far, "run").exits(1).says(message);
    let suppressed = [&["--suppress", r#"{"kernel": "far"}"#], &far[..]].concat();
    debug(&project, &suppressed, "run").ok().says("The program exited").never_says(message);

    let racing = ["--detect", "same-value-race", "--", "two_groups", "cl/k.cl", "rounds"];
    shows(&debug(&project, &racing, "run\nprint chosen").exits(1), "cl/k.cl:@racy:\nchosen = 100");
    let leaking = ["--fail-on", "leak", "--", "two_groups", "cl/k.cl", "rounds"];
    let run =
        debug(&project, &leaking, "run\nprint n\nbt").exits(1).says("stopped in the host's code");
    shows(&run, "error[leak]\n#0  main () at two_groups.c:");
}

#[test]
fn a_checks_modules_get_debug_information_and_its_companions_run() {
    let project = project(&format!(
        "[[kernel]]\nname = 'k'\nsource = 'cl/k.cl'\n{}{}{}",
        check("before", "touch prepared", ""),
        check("after", "rm prepared && touch cleaned", ""),
        check(
            "module",
            "test -e prepared && two_groups build/share/kernels/k.spv \"$0\"",
            "depends = ['before', 'two_groups', 'k']\ncleanup = 'after'"
        ),
    ));
    let run = debug(&project, &["module", "--", "kinds"], "break @inner\nrun\nprint p.light").ok();
    shows(&run, "PASS\nat cl/k.cl:@inner\np.light = LIT\nPASS");
    assert!(project.has("cleaned"));
    debug(&project, &["*e*"], "").exits(2).says("`debug` takes one");
}

#[test]
fn a_recording_is_debugged_without_its_application() {
    let project = project("[[kernel]]\nname = 'k'\nsource = 'cl/k.cl'\n");
    for (name, file) in [("source", "cl/k.cl"), ("module", "build/share/kernels/k.spv")] {
        project.cacl(&["run", "--record", name, "--", "two_groups", file, "pairs"]).exits(1);
        let elsewhere = Sandbox::empty();
        // What was recorded is shown, whatever has become of the file.
        project.write("cl/k.cl", "/* rewritten */");
        let run =
            debug(&elsewhere, &["--replay", &project.text_path(name)], "run\nprint in[first]\nbt");
        shows(
            &run.exits(1),
            "error[out-of-bounds]\n@add\t    sum += in\nin[first] = 140\n#1  pairs",
        );
        std::fs::remove_file(project.path("cl/k.cl")).unwrap();
        let run = elsewhere.cacl(&["replay", &project.text_path(name)]).exits(1);
        shows(&run, "@add |     sum += in");
        project.write("cl/k.cl", KERNELS);
    }
    shows(&debug(&project, &["--replay", "module"], "run"), "count=2) at cl/k.cl:@add");
    let list = project.read("module/sources.json").replace("\"cl/k.cl\",", "\"../k.cl\",");
    project.write("module/sources.json", list);
    project.cacl(&["replay", "module"]).exits(2).says("sources.json: ../k.cl leaves its directory");
    debug(&project, &["--replay", "cl"], "").exits(2).says("is not a recording");
}

#[test]
fn a_kernel_in_a_hosts_string_is_debugged_at_the_hosts_lines() {
    let project = project("");
    let literal = "kernel void inner(global int *in, global int *out, int n) {\n  int twice = 2 * n;\n  out[0] = twice;\n}\n";
    project.write("host.py", format!("import os\nSOURCE = \"\"\"\n{literal}\"\"\"\n"));
    project.write("build/text", format!("#define PRELUDE 1\n\n\n\n\n{literal}"));
    let run = debug(
        &project,
        &["--", "two_groups", "build/text", "inner"],
        "break host.py:5\nrun\nprint twice",
    );
    shows(&run.ok(), "at host.py:5\n5\t  out[0] = twice;\ntwice = 32");
}

#[test]
fn mistakes_get_messages_and_the_session_goes_on() {
    let deep = format!("print {}1{}", "(".repeat(5000), ")".repeat(5000));
    let script = format!(
        "\u{feff}# a comment\r\n\r\nprint n\r\nnxet\r\nbreak 0\r\nbreak @store if total >\r\n\
         break @store workitem x\r\nbreak @store if totl > 0\r\nrun\r\n\r\nprint total = 1\r\nprint 1 / 0\r\n\
         watch total + 1\r\nworkitem 9\r\ndelete 7\r\nfinish\r\n{deep}\r\nprint total\r\n"
    );
    let run = debug_kernel("pairs", &script).ok();
    shows(&run, "Breakpoint 1: its condition fails: there is no variable `totl`\ntotal = 30");
    let messages = [
        "not stopped in a kernel",
        "did you mean `next`?",
        "`0` is not FILE:LINE",
        "the expression ends where a value should be",
        "`x` is not a work-item's id",
        "cannot assign",
        "division by zero",
        "is not in memory",
        "not in the running group, which has (0, 0, 0) to (7, 0, 0)",
        "there is no breakpoint 7",
        "this is the kernel",
        "over the limit of 400 tokens",
    ];
    assert_eq!(run.all.matches("error: ").count(), messages.len(), "{}", run.all);
    messages.into_iter().fold(run, Run::says);

    let project = project("");
    debug(&project, &[], "").exits(2).says("nothing to debug");
    debug(&project, &["--icd", POCL, "pairs"], "").exits(2).says("takes no --icd");
    debug(&project, &["--", "./absent"], "run").exits(1).says("cannot start ./absent");
    debug(&project, &["--", "sh", "-c", "exit 7"], "run").exits(7);
    debug(&project, &["--dap", "pairs"], "run\n").exits(2).says("not the Debug Adapter Protocol");
}

#[test]
fn ctrl_c_stops_a_kernel_and_the_socket_is_private_and_short_lived() {
    let project = project("");
    project.cacl(&["build"]).ok();
    let script =
        "echo \"$CACL_DEBUGGER\"; setsid -w sh -c 'echo $$; exec two_groups cl/k.cl forever'";
    let mut command = project.command(CACL, &["debug", "--", "sh", "-c", script]);
    let mut cacl = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = cacl.stdin.take().unwrap();
    let mut lines = BufReader::new(cacl.stdout.take().unwrap()).lines().map(Result::unwrap);
    input.write_all(b"start\nprint n\ncontinue\nprint out[0]\n").unwrap();
    drop(input);
    let (socket, host) = (lines.next().unwrap(), lines.next().unwrap());
    let directory = std::path::Path::new(&socket).parent().unwrap();
    assert_eq!(directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    assert!(lines.any(|line| line == "n = 16"));
    project.tool("kill", &["-INT", &cacl.id().to_string()]).ok();
    assert_eq!(lines.next().unwrap(), "Interrupted.");
    assert!(lines.any(|line| line.starts_with("out[0] = ")));
    assert!(cacl.wait().unwrap().success());
    assert!(!directory.exists());
    let state = || std::fs::read_to_string(format!("/proc/{host}/stat")).unwrap_or(") Z".into());
    wait_until("the host has ended", || state().contains(") Z"));
}

fn play_editor(scenario: &str) {
    let modules = repository().join("target/dap-client/node_modules");
    assert!(
        modules.is_dir(),
        "{} is missing; .ci/run has the command that installs it",
        modules.display()
    );
    let project = project("");
    project.write("editor.js", include_str!("files/editor.js"));
    let mut node = project.command("node", &["editor.js", CACL, scenario]);
    Run::of(node.env("NODE_PATH", modules)).ok().says("finished");
}

#[test]
fn an_editor_finds_the_off_by_one_by_stepping() {
    play_editor("offByOne");
}

#[test]
fn an_editor_stops_at_a_finding() {
    play_editor("finding");
}

#[test]
fn an_editor_opens_variables_and_watches_one() {
    play_editor("variables");
}

#[test]
fn an_editor_pauses_a_kernel_and_adds_a_breakpoint_while_it_runs() {
    play_editor("running");
}
