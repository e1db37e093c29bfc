//! `--record` and `replay`, on cacl's runtime and on PoCL.

use crate::sandbox::*;
use std::fs;

const NEAR: &str = "#include \"../far.h\"\nvoid store(global int *x, int value) {\n  x[get_global_id(0)] = value;\n}\n";

const CONSTANT: &str =
    "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main \"fill\"\nOpDecorate %value SpecId 1
%void = OpTypeVoid\n%int = OpTypeInt 32 0\n%pointer = OpTypePointer CrossWorkgroup %int
%type = OpTypeFunction %void %pointer\n%value = OpSpecConstant %int 1
%main = OpFunction %void None %type\n%x = OpFunctionParameter %pointer
%entry = OpLabel\nOpStore %x %value\nOpReturn\nOpFunctionEnd\n";

/// `launch` runs each on 16 ints, in one work-group.
const BUGS: &str = "\
kernel void fine(global int *x) { x[get_global_id(0)] = get_global_id(0); }
kernel void race(global int *x) {
  local volatile int shared;
  shared = get_local_id(0);
  x[get_global_id(0)] = shared;
}
kernel void uninitialised(global int *x) {
  int value;
  if (x[get_global_id(0)] > 0) value = 7;
  x[get_global_id(0)] = value;
}
kernel void conversion(global int *x) {
  float huge = x[get_global_id(0)] + (get_global_id(0) == 5 ? 3e9f : 1.0f);
  int whole = huge;
  x[get_global_id(0)] = whole;
}
";

fn with_kernels(kernels: &str) -> Sandbox {
    Sandbox::new(&executable("launch", ""), &[("launch.c", LAUNCH), ("k.cl", kernels)])
}

/// Records one launch of each kernel, each in a process of its own.
fn record(project: &Sandbox, flags: &[&str], kernels: &str) -> Run {
    project.cacl(&["build"]).ok();
    let script = format!("for kernel in {kernels}; do launch k.cl $kernel; done");
    project.cacl(&[&["run", "--record", "rec"], flags, &["sh", "-c", &script]].concat())
}

/// Gives a directory that has the recording as `rec`, and nothing of the application's.
fn record_arguments(flags: &[&str], parts: &str) -> Sandbox {
    let files = [
        ("every_argument.c", include_str!("files/every_argument.c")),
        ("every_argument.cl", include_str!("files/every_argument.cl")),
        ("head ers/inner/near.h", NEAR),
        ("constant.spvasm", CONSTANT),
    ];
    let kernel = "[[kernel]]\nname = 'constant'\nsource = 'constant.spvasm'\n";
    let project = Sandbox::new(&(executable("every_argument", "") + kernel), &files);
    project.write("head ers/far.h", format!("#include \"{}\"\n", project.text_path("absolute.h")));
    project.write("absolute.h", "#define FAR 11\n");
    project.cacl(&["build"]).ok();
    let command = Vec::from_iter(["every_argument"].into_iter().chain(parts.split(' ')));
    project.cacl(&[&["run", "--record", "rec"], flags, &command].concat()).ok();
    let elsewhere = Sandbox::empty();
    fs::rename(project.path("rec"), elsewhere.path("rec")).unwrap();
    elsewhere
}

fn replay(project: &Sandbox, flags: &[&str]) -> Run {
    project.cacl(&[&["replay", "rec"], flags].concat())
}

/// The lines that name a difference and give its values.
fn difference(element: &str, recorded: &str, replayed: &str) -> String {
    format!("    {element}\n        recorded  {recorded}\n        replayed  {replayed}\n")
}

#[test]
fn pocl_parts_from_a_recording_at_a_race_an_uninitialised_read_and_a_conversion() {
    let project = with_kernels(BUGS);
    record(&project, &[], "fine race uninitialised conversion").ok().says("recorded 4 launches");
    replay(&project, &["--icd", POCL])
        .exits(1)
        .says("launch 2, of kernel `race`, differs on ")
        .says(&difference(
            "x[0], an int in argument 0 (int* x)",
            "15 (0x0000000f)",
            "0 (0x00000000)",
        ))
        .says("the launch came from launch k.cl race")
        .says("k.cl:5:23: note: x[0] is written here\n    5 |   x[get_global_id(0)] = shared;")
        .says("k.cl:4:10: error[race]")
        .says("(pocl.icd): 1 launch the same, 1 different, 2 not run")
        .never_says("enqueued");
    replay(&project, &["--icd", POCL, "--launch", "3", "--kernel", "conv*", "-k"])
        .exits(1)
        .says("launch 3, of kernel `uninitialised`, differs")
        .says("k.cl:10:23: note: x[0] is written here")
        .says("k.cl:10:23: error[uninitialised]")
        .says("launch 4, of kernel `conversion`, differs")
        .says("k.cl:15:23: note: x[5] is written here\n   15 |   x[get_global_id(0)] = whole;\n      = work-item (5, 0, 0)")
        .says("k.cl:14:15: error[arithmetic]")
        .says("1 of its 16 values differs");

    replay(&project, &[]).ok().says("cacl's runtime: 4 launches the same");
    let detected = replay(&project, &["--detect", "all"]).exits(1);
    detected.says("k.cl:14:15: error[arithmetic]").says("(arithmetic, race, uninitialised)");
    replay(&project, &["--detect", "all", "--fail-on", "leak", "--kernel", "fine"]).ok();
}

#[test]
fn every_kind_of_argument_and_program_replays_without_the_application() {
    let usm = ["--device", r#"{"enable-extensions": "cl_intel_unified_shared_memory"}"#];
    let project = record_arguments(&usm, "buffers images svm usm programs variables spirv");
    replay(&project, &[]).ok().says("15 launches the same");
    replay(&project, &["--detect", "all", "--launch", "1,2,3,4,5,6,7,8,9,13"]).ok();
    replay(&project, &["--icd", POCL, "--launch", "1,2,3,4,5,6,7,8,9"])
        .ok()
        .says("9 launches the same");

    let faulty = replay(&project, &["--cl-options=-DFAULT=1", "-k"]).exits(1);
    let expected = [
        difference("upper[3], an int in argument 0 (int* upper)", "7 (0x00000007)", "8 (0x00000008)"),
        difference("byte 20 of bodies[6], a float in argument 0 (Body* bodies)", "4.5 (0x40900000)", "5.5 (0x40b00000)"),
        "distance  2097152 ulps".into(),
        difference("out(2, 1).g, a normalised uchar in argument 3 (image2d_t out)", "0 (0x00)", "255 (0xff)"),
        "note: out(2, 1).g is written here\n   28 |   write_imagef(out, at, colour);\n      = work-item (2, 1, 0)".into(),
        difference("texels[7].w, a uint in argument 2 (uint4* texels)", "22 (0x00000016)", "4294967295 (0xffffffff)"),
        "in the 16 bytes behind a stored pointer\n        recorded  10 ".into(),
        "is written here\n   44 |     node->value += 10".into(),
        difference("x[-2], an int in argument 0 (int* x)", "1 (0x00000001)", "2 (0x00000002)"),
        "near.h:3:23: note: x[4] is written here\n    3 |   x[get_global_id(0)] = value;".into(),
        difference("x[5], an int in argument 0 (int* x)", "25 (0x00000019)", "26 (0x0000001a)"),
        difference("x[0], an int in argument 0 (int* x)", "156 (0x0000009c)", "157 (0x0000009d)"),
        "5 launches the same, 10 different".into(),
    ];
    expected.iter().fold(faulty, |run, text| run.says(text));
}

#[test]
fn images_on_one_buffer_and_device_addresses_replay() {
    let project = record_arguments(&[], "formats addresses");
    replay(&project, &["--detect", "all"]).ok().says("2 launches the same");
    replay(&project, &["--icd", POCL, "--kernel", "addressed"]).ok().says("1 launch the same");
    replay(&project, &["--cl-options=-DFAULT=1", "-k"])
        .exits(1)
        .says(&difference(
            "x[2], an int in argument 2 (int* x)",
            "68 (0x00000044)",
            "69 (0x00000045)",
        ))
        .says("note: block0[3] is written here");
}

#[test]
fn a_narrowed_recording_keeps_the_launches_that_set_a_kernels_variables() {
    let project = record_arguments(&["--kernel", "total"], "buffers variables");
    let listed = replay(&project, &["--list"]).ok().stdout;
    let kernels = Vec::from_iter(listed.lines().flat_map(|line| line.split('\t').nth(1)));
    assert_eq!(kernels, ["add", "add", "add", "total"]);
    replay(&project, &["--kernel", "total"]).ok().says("1 launch the same");
    replay(&project, &["--kernel", "totl"]).exits(2).says("did you mean `total`?");
    replay(&project, &["--launch", "5"]).exits(2).says("the recording has 4 launches");
}

#[test]
fn memory_that_was_never_written_is_garbage_on_another_driver() {
    let host =
        LAUNCH.replace("CL_MEM_COPY_HOST_PTR, sizeof values, values", "0, sizeof values, NULL");
    let kernels = "kernel void even(global int *x) { if (get_global_id(0) % 2 == 0) x[get_global_id(0)] = 0; }
        kernel void sum(global int *x) { x[get_global_id(0)] += 1; }";
    let project =
        Sandbox::new(&executable("launch", ""), &[("launch.c", &host), ("k.cl", kernels)]);
    record(&project, &[], "even sum").ok();
    replay(&project, &["--icd", POCL])
        .exits(1)
        .says(&difference(
            "x[0], an int in argument 0 (int* x)",
            "1 (0x00000001)",
            "-842150450 (0xcdcdcdce)",
        ))
        .says("k.cl:2:62: error[uninitialised]")
        .says("1 launch the same, 1 different");
    replay(&project, &["--detect", "uninitialised"])
        .exits(1)
        .says("in kernel `sum`")
        .says("1 finding");
}

#[test]
fn floats_may_differ_by_the_tolerance() {
    let project = with_kernels(
        "#ifndef STEPS\n#define STEPS 0\n#endif\ntypedef float real;
        kernel void near(global real *x) {
          int i = get_global_id(0), bits[] = {0x3f800000 + 3 * STEPS, 0x7fc00000 + STEPS, STEPS << 31, 0x3f800000 + 5 * STEPS};
          x[i] = i < 4 ? as_float(bits[i]) : i == 4 ? STEPS * 0x1p-21f : 1;
        }",
    );
    record(&project, &[], "near").ok();
    let with = |ulps| replay(&project, &["--cl-options=-DSTEPS=1", "--ulps", ulps]);
    with("5").ok();
    with("4").exits(1).says("x[3], a float").says("distance  5 ulps").says("1 of its 16 values");
    with("0")
        .exits(1)
        .says("distance  3 ulps")
        .says("3 of its 16 values differ; the furthest is x[4]");
    let outliers = |fraction| {
        replay(&project, &["--cl-options=-DSTEPS=1", "--ulps", "0", "--outliers", fraction])
    };
    outliers("0.1875").ok();
    outliers("0.18").exits(1);
    outliers("1").exits(2);
}

#[test]
fn large_values_excuse_no_error_in_a_small_one() {
    let project = with_kernels(
        "#ifndef ERROR\n#define ERROR 0\n#endif
        kernel void far(global float *x) { x[get_global_id(0)] = get_global_id(0) ? MAXFLOAT : 1 + ERROR; }
        kernel void pairs(global float2 *x) { x[get_global_id(0) / 2] = (float2)(1, 1e-9f * (1 + ERROR)); }",
    );
    record(&project, &[], "far pairs").ok();
    replay(&project, &["--cl-options=-DERROR=0.01f", "-k"])
        .exits(1)
        .says("x[0].y, a float")
        .says("2 different");
}

#[test]
fn a_launch_that_needs_what_the_device_lacks_is_skipped() {
    let project = with_kernels("kernel void bits(global int *x) { x[0] = bit_reverse(1); }");
    record(&project, &[], "bits").ok();
    replay(&project, &["--device", "minimum"])
        .exits(3)
        .says("skipped 1 launch: the device lacks cl_khr_extended_bit_ops")
        .says("nothing was compared");
}

#[test]
fn a_driver_that_crashes_hangs_or_refuses_a_program_differs() {
    let project = with_kernels(
        "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define ELSEWHERE 1\n#else\n#define ELSEWHERE 0\n#endif
        kernel void crash(global int *x) { x[(long)(x[0] + 1) << 45] = 1; }
        kernel void hang(global volatile int *x) { while (ELSEWHERE && x[0] == 0) {} }
        kernel void fine(global int *x) { x[get_global_id(0)] = 1; }",
    );
    record(&project, &[], "crash fine hang").exits(1).says("recorded 3 launches");
    replay(&project, &["--icd", POCL, "-k", "--launch", "1,2"])
        .exits(1)
        .says("launch 1, of kernel `crash`, fails on")
        .says("the driver crashed: its process was killed by SIG")
        .says("k.cl:6:70: error[out-of-bounds]")
        .says("1 launch the same, 1 different");
    replay(&project, &["--icd", POCL, "--kernel", "hang", "--timeout", "1"])
        .exits(1)
        .says("the driver did not finish it in 1 s");
    replay(&project, &["--icd", POCL, "--kernel", "fine", "--cl-options=-Dx=+"])
        .exits(1)
        .says("the driver returned CL_BUILD_PROGRAM_FAILURE from clBuildProgram\n    | ");
}

#[test]
fn checks_that_run_at_once_share_a_recording_with_equal_contents_stored_once() {
    let checks = ["a", "b", "c", "d"]
        .map(|name| check(name, "launch k.cl fine '' '' ''", "depends = 'launch'"));
    let project = with_kernels(BUGS);
    project.manifest(&(executable("launch", "") + &checks.concat()));
    project.cacl(&["check", "-j", "4", "--record", "rec"]).ok().says("recorded 12 launches in rec");
    // The program, its source, and the buffer before and after.
    assert_eq!(fs::read_dir(project.path("rec/data")).unwrap().count(), 4);
    replay(&project, &[]).ok().says("12 launches the same");

    let before = project.read("rec/launches.jsonl");
    project.cacl(&["check", "--record", "rec"]).exits(2).says("it exists, and is not empty");
    project.cacl(&["check", "--record", "k.cl"]).exits(2).says("it exists, and is not empty");
    assert_eq!(project.read("rec/launches.jsonl"), before);

    let bytes = project.json("rec/recording.json")["bytes"].as_u64().unwrap();
    let limit = (bytes - 1).to_string();
    let capped =
        project.cacl(&["check", "-j", "4", "--record", "capped", "--record-limit", &limit]);
    capped.ok().says("recorded 11 launches").says("would have taken it past its size limit");
    project.cacl(&["replay", "capped"]).ok().says("stopped early").says("11 launches the same");

    project.cacl(&["check", "--record", "none", "--kernel", "x"]).ok().says("no launch matched");
    project.cacl(&["replay", "none"]).exits(3).says("the recording has no launches");
    project.cacl(&["check", "--record", "none", "--icd", POCL]).exits(2);
}

#[test]
fn a_launch_that_aborts_its_process_is_recorded() {
    let project = with_kernels("kernel void bad(global int *x) { x[16] = 1; }");
    record(&project, &["--on-finding", "abort"], "bad").says("recorded 1 launch in");
    replay(&project, &[])
        .exits(1)
        .says("k.cl:1:40: error[out-of-bounds]")
        .says("1 launch the same");
}

#[test]
fn a_launch_that_times_out_is_recorded_without_a_result() {
    let project = with_kernels(
        "#ifndef WAIT\n#define WAIT 1\n#endif
        kernel void spin(global volatile int *x) { while (WAIT && x[0] == 0) {} }",
    );
    // The time-out must not pass before the kernel starts.
    let is_recorded = |seconds: &&str| {
        record(&project, &["--timeout", seconds], "spin").exits(1).all.contains("recorded 1 launch")
    };
    assert!(["1", "8", "64"].iter().any(is_recorded));
    replay(&project, &["--cl-options=-DWAIT=0"]).exits(3).says("the recorded launch never ended");
}

#[test]
fn a_damaged_recording_gets_an_error_that_names_the_cause() {
    let project = with_kernels(BUGS);
    record(&project, &[], "fine fine").ok();
    let launches = project.read("rec/launches.jsonl");
    let first: serde_json::Value = serde_json::from_str(launches.lines().next().unwrap()).unwrap();
    let digest = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let (before, program) =
        (digest(&first["memory"][0]["before"]["data"]), digest(&first["program"]));
    let (summary, data) = (project.read("rec/recording.json"), format!("data/{before}"));
    let cases = [
        (
            "recording.json",
            summary.replace("\"format\": 1", "\"format\": 2"),
            "has format 2, and this release of cacl reads 1",
        ),
        ("recording.json", "{".into(), "is damaged: recording.json: EOF"),
        ("launches.jsonl", launches[..launches.len() - 9].into(), "launches.jsonl:2: EOF"),
        (
            "launches.jsonl",
            launches[..launches.len() / 2].into(),
            "is cut short: it has 1 launch of 2",
        ),
        (
            "launches.jsonl",
            launches.replace("\"block\":0", "\"block\":1"),
            ":1: argument 0 does not fit its memory",
        ),
        (
            "launches.jsonl",
            launches.replace("\"size\":64", "\"size\":1099511627776"),
            ":1: block 0 has the wrong size",
        ),
        (
            "launches.jsonl",
            launches.replace("\"local\":[16]", "\"local\":[]"),
            "the range has the wrong dimensions",
        ),
        ("launches.jsonl", launches.replace(&before, "../../k.cl"), "is not 32 hexadecimal digits"),
        ("launches.jsonl", launches.replace(&before, &"0".repeat(32)), "cannot read data/000"),
        ("launches.jsonl", launches.replace(&program, &before), "expected value"),
        (&data, "short".into(), "was cut short or changed"),
    ];
    for (file, damaged, message) in cases {
        let path = format!("rec/{file}");
        let intact = fs::read(project.path(&path)).unwrap();
        project.write(&path, damaged);
        replay(&project, &[]).exits(2).says(message);
        project.write(&path, intact);
    }
    project.cacl(&["replay", "."]).exits(2).says("it has no recording.json").says("/rec?");
    project.cacl(&["replay", "absent"]).exits(2).says("it does not exist");

    // As git checks it out on Windows, where a file with a NUL in it counts as binary.
    for entry in fs::read_dir(project.path("rec/data")).unwrap() {
        let (path, text) = entry.map(|it| (it.path(), fs::read(it.path()).unwrap())).unwrap();
        if !text.contains(&0) {
            fs::write(path, String::from_utf8(text).unwrap().replace('\n', "\r\n")).unwrap();
        }
    }
    project.write("rec/recording.json", format!("\u{feff}{}", summary.replace('\n', "\r\n")));
    project.write("rec/launches.jsonl", launches.replace('\n', "\r\n") + "{\"kernel\":");
    replay(&project, &[]).ok().says("2 launches the same");
}
