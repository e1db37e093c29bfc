//! `--stats` and budgets. Each expected count is worked out from the kernel's source.

use crate::sandbox::*;
use serde_json::Value;

pub const GRID: &str = include_str!("files/grid.c");
pub const TRANSPOSES: &str = include_str!("files/transposes.cl");
const COSTLY: &str = include_str!("files/costly.cl");
const TRANSPOSE_ALL: &str = "grid transposes.cl 64 64 32 32 naive tiled padded";

fn project(more: &str) -> Sandbox {
    let files = [("grid.c", GRID), ("transposes.cl", TRANSPOSES), ("costly.cl", COSTLY)];
    Sandbox::new(&(executable("grid", "") + more), &files)
}

fn stats(project: &Sandbox, variables: &[(&str, &str)], line: &str) -> Run {
    let line = format!("run --stats s.json {line}");
    project.cacl_with(variables, &Vec::from_iter(line.split(' ')))
}

fn kernel<'a>(stats: &'a Value, name: &str) -> &'a Value {
    stats["kernels"].as_array().unwrap().iter().find(|it| it["name"] == name).expect(name)
}

#[track_caller]
fn assert_counts(counts: &Value, expected: &[(&str, u64)]) {
    for (name, count) in expected {
        assert_eq!(counts[name].as_u64().unwrap_or(0), *count, "{name} in {counts:#}");
    }
}

/// `text` is on just one line of `costly.cl`.
#[track_caller]
fn assert_line(kernel: &Value, text: &str, expected: &[(&str, u64)]) {
    let number = COSTLY.lines().position(|line| line.contains(text)).expect(text) + 1;
    let line = kernel["lines"].as_array().unwrap().iter().find(|it| it["line"] == number);
    assert_counts(line.expect(text), expected);
}

#[test]
fn transposes_cost_what_arithmetic_predicts() {
    let project = project("");
    stats(&project, &[], TRANSPOSE_ALL)
        .ok()
        .says("transposes.cl:4: note[uncoalesced]: a sub-group's access touches 32 segments")
        .says("where 4 would do\n    4 |   out[x * n + y] = value;\n      = in kernel `naive`")
        .says("transposes.cl:13: note[bank-conflicts]: ")
        .says("takes 31 extra passes")
        .never_says("kernel `padded`");
    let file = project.json("s.json");
    // A sub-group is one row of a group. Its 32 floats fill 4 segments, or one word of each bank.
    let (items, rows) = (64 * 64, 64 * 64 / 32);
    for (name, segments, local_requests, conflicts) in
        [("naive", 4 + 32, 0, 0), ("tiled", 4 + 4, 2, 31), ("padded", 4 + 4, 2, 0)]
    {
        let expected = [
            ("launches", 1),
            ("work-items", items),
            ("idle-lanes", 0),
            ("global-bytes-read", 4 * items),
            ("global-bytes-written", 4 * items),
            ("global-requests", 2 * rows),
            ("global-segments", segments * rows),
            ("excess-segments", (segments - 8) * rows),
            ("local-bytes-read", 2 * local_requests * items),
            ("local-requests", local_requests * rows),
            ("bank-conflicts", conflicts * rows),
        ];
        assert_counts(&kernel(&file, name)["total"], &expected);
    }

    // A later format may add fields, but those of the first keep their values.
    fn assert_within(old: &Value, new: &Value) {
        match old {
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| assert_within(it, &new[key]))
            }
            Value::Array(items) => {
                (0..).zip(items).for_each(|(at, it)| assert_within(it, &new[at]))
            }
            _ => assert_eq!(old, new),
        }
    }
    assert_within(&serde_json::from_str(include_str!("stored/stats-1.json")).unwrap(), &file);

    // With 16 lanes, a column of the tile is 16 words of one bank.
    stats(&project, &[], &format!("--device {{\"sub-group-size\":16}} {TRANSPOSE_ALL}")).ok();
    let (file, halves) = (project.json("s.json"), items / 16);
    assert_eq!(kernel(&file, "tiled")["sub-group-size"], 16);
    assert_counts(&kernel(&file, "naive")["total"], &[("global-segments", (2 + 16) * halves)]);
    assert_counts(&kernel(&file, "tiled")["total"], &[("bank-conflicts", 15 * halves)]);
}

#[test]
fn each_line_has_its_operations_accesses_and_idle_lanes() {
    let project = project("");
    stats(&project, &[], "grid costly.cl 128 1 64 1 arithmetic accesses diverging").ok();
    let (file, n, sub_groups) = (project.json("s.json"), 128, 4);

    let line = |text, expected: &[_]| assert_line(kernel(&file, "arithmetic"), text, expected);
    line("v * v + v", &[("float-operations", 8 * n), ("operations", 8 * n)]);
    line("double d", &[("double-operations", n), ("conversions", 2 * n)]);
    line("half h", &[("half-operations", n), ("conversions", n)]);
    line("sqrt", &[("math-functions", n), ("divisions", n), ("float-operations", 7 * n)]);
    line("int bits", &[("integer-operations", 2 * n)]);
    line("x + x", &[("float-operations", 2 * n)]);
    line("out[i] = f;", &[("stores", n), ("operations", n)]);

    let line = |text, expected: &[_]| assert_line(kernel(&file, "accesses"), text, expected);
    for (text, bytes, segments, excess) in [
        ("float4 whole", 16, 16, 0),
        ("float one", 4, 16, 12),
        ("float shifted", 4, 5, 1),
        ("float same", 4, 1, 0),
        ("Point point", 12, 12, 0),
    ] {
        let expected = [
            ("loads", n),
            ("global-bytes-read", bytes * n),
            ("global-requests", sub_groups),
            ("global-segments", segments * sub_groups),
            ("excess-segments", excess * sub_groups),
        ];
        line(text, &expected);
    }
    line("words[2 * l]", &[("local-requests", sub_groups), ("bank-conflicts", sub_groups)]);
    line("pairs[l] = ", &[("local-bytes-written", 8 * n), ("bank-conflicts", 0)]);
    line("float broadcast", &[("local-bytes-read", 4 * n), ("bank-conflicts", 0)]);
    line("float weight =", &[("constant-bytes-read", 4 * n), ("global-requests", 0)]);
    line("float picked", &[("private-bytes-read", 4 * n), ("loads", 0)]);
    line("async_work", &[("local-bytes-written", 2 * 1024), ("global-requests", 0)]);

    let line = |text, expected: &[_]| assert_line(kernel(&file, "diverging"), text, expected);
    line("sum += in[i]", &[("operations", 2 * n / 4), ("idle-lanes", 2 * 3 * n / 4)]);
    line("sum += 1", &[("operations", n / 2), ("idle-lanes", 0)]);
    // In iteration `k`, the lanes above `k` are still in the loop.
    let active = (0..20).map(|k| 31 - k).sum::<u64>() * sub_groups;
    line("sum += 2", &[("operations", active), ("idle-lanes", 20 * n - active)]);
    line("sum + 1", &[("operations", 2 * n), ("idle-lanes", 0)]);
}

#[test]
fn counts_do_not_depend_on_how_the_engine_runs() {
    let project = project("");
    let command = "grid costly.cl 240 1 48 1 arithmetic accesses diverging contending";
    stats(&project, &[], command).ok();
    let first = project.read("s.json");
    assert!(kernel(&project.json("s.json"), "contending")["total"]["atomics"].as_u64() > Some(240));
    for (variables, flags) in [
        (&[("CACL_THREADS", "3"), ("CACL_BATCH", "1024")][..], ""),
        (&[("CACL_BATCH", "32"), ("CACL_SIMD", "baseline"), ("CACL_OPTIMISE", "0")], ""),
        (&[], "--detect uninitialised,arithmetic,array-index,async-copy --html p.html "),
    ] {
        stats(&project, variables, &format!("{flags}{command}")).ok();
        let again = project.read("s.json");
        let difference = again.lines().zip(first.lines()).find(|(new, old)| new != old);
        assert!(again == first, "{variables:?} {flags}: {difference:?}");
    }
}

#[test]
fn launches_add_up_over_processes_that_end_abruptly() {
    let script = "ABRUPT=1 grid transposes.cl 32 32 32 32 naive naive naive";
    let project = project(&["a", "b"].map(|it| check(it, script, "depends = 'grid'")).concat());
    project.cacl(&["check", "--stats", "s.json"]).ok().says("kernel costs, in s.json");
    let expected = [("launches", 6), ("global-segments", 6 * 32 * 36)];
    assert_counts(&kernel(&project.json("s.json"), "naive")["total"], &expected);
    project.cacl(&["run", "--stats", "s.json", "true"]).ok().says("no kernel ran");
    assert_eq!(project.json("s.json")["kernels"], serde_json::json!([]));
}

#[test]
fn a_generic_pointer_counts_toward_the_space_that_it_leads_to() {
    let project = project("");
    project.write(
        "k.cl",
        "float fetch(float *p) { return *p; }
        kernel void k(global float *in, global float *out) {
          local float near[32];
          int l = get_local_id(0);
          near[l] = sub_group_reduce_add(l);
          out[l] = fetch(l < 8 ? (float *)&near[l] : (float *)&in[l]);
        }",
    );
    stats(&project, &[("OPTIONS", "-cl-std=CL3.0")], "grid k.cl 32 1 32 1 k").ok();
    let file = project.json("s.json");
    let expected =
        [("local-bytes-read", 4 * 8), ("global-bytes-read", 4 * 24), ("global-segments", 3)];
    assert_counts(&kernel(&file, "k")["lines"][0], &expected);
    assert_counts(&kernel(&file, "k")["total"], &[("collectives", 32)]);
}

#[test]
fn a_linear_sample_reads_four_texels() {
    let project = project("");
    project.write(
        "k.cl",
        "kernel void k(read_only image2d_t in, global float *out) {
          sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
          int x = get_global_id(0);
          out[x] = read_imagef(in, linear, (float2)(x + 1.25f, 1.25f)).x + read_imagef(in, (int2)x).x;
        }",
    );
    stats(&project, &[("IMAGE", "1")], "grid k.cl 64 1 64 1 k").ok();
    let expected = [("image-accesses", 2 * 64), ("image-bytes-read", (4 + 1) * 4 * 64)];
    assert_counts(&kernel(&project.json("s.json"), "k")["total"], &expected);
}

#[test]
fn a_check_fails_when_it_is_over_its_budget() {
    let budgeted = |name, command, budget: &str| {
        check(name, command, &format!("depends = 'grid'\nbudget = {budget}"))
    };
    let diverging = "grid costly.cl 64 1 64 1 diverging";
    let project = project(
        &[
            budgeted("exact", TRANSPOSE_ALL, "[{ kernel = 'padded', bank-conflicts = 0, global-segments = 1024 }, { launches = 3, min-active-share = 1 }]"),
            budgeted("over", TRANSPOSE_ALL, "{ kernel = 'tiled', bank-conflicts = 3967 }"),
            budgeted("together", TRANSPOSE_ALL, "{ global-requests = 767 }"),
            budgeted("idle", diverging, "{ min-active-share = 0.9 }"),
            budgeted("slip", TRANSPOSE_ALL, "{ kernel = 'paded', loads = 1 }"),
        ]
        .concat(),
    );
    let run = project
        .cacl(&["check"])
        .exits(1)
        .says("`tiled` has 3968 bank-conflicts, and the budget is 3967 (most at transposes.cl:13)")
        .says("its kernels have 768 global-requests, and the budget is 767")
        .says("and min-active-share is 0.9 (most idle at costly.cl:")
        .says("kernel `paded` has a budget, but was not launched (did you mean `padded`?)");
    assert_eq!(
        run.results(),
        ["FAIL idle", "FAIL over", "FAIL slip", "FAIL together", "PASS exact"]
    );
    let line = format!("run --check over {TRANSPOSE_ALL}");
    project.cacl(&Vec::from_iter(line.split(' '))).exits(1).says("the budget is 3967");

    for (budget, message) in [
        ("{ bank-conflict = 0 }", "did you mean `bank-conflicts`?"),
        ("{ kernel = 'naive' }", "a budget needs a limit"),
        ("{ loads = -1 }", "out of range"),
        ("{ min-active-share = 90 }", "from 0 to 1"),
    ] {
        project.manifest(&check("c", "true", &format!("budget = {budget}")));
        project.cacl(&["list"]).exits(2).says(message);
    }
}
