//! The modules that the translator writes: their version, their capabilities, and its refusals.
//! What they compute is tested through the runtime.

use crate::*;

fn refusal(source: &str) -> String {
    build(source, "-cl-std=CL3.0").unwrap_err().to_string()
}

#[test]
fn a_module_asks_for_no_more_than_it_uses() {
    let source = "kernel void k(global half *h, global float *x) {
        if (x != NULL) x[get_global_id(0)] = vload_half(0, h) + 1;
    }";
    let text = validated(&build(source, "").unwrap().words);
    let capabilities = text.lines().filter_map(|line| line.trim().strip_prefix("OpCapability "));
    let capabilities: Vec<&str> = capabilities.filter(|&name| name != "Int8").collect();
    assert_eq!(capabilities, ["Addresses", "Linkage", "Kernel", "Float16Buffer", "Int64"]);
    assert!(text.contains("; Version: 1.0") && !text.contains("OpExtension"));

    let source =
        "__attribute__((intel_reqd_sub_group_size(8), vec_type_hint(uint4))) kernel void k() {}";
    let text = validated(&build(source, "").unwrap().words);
    assert!(text.contains("; Version: 1.1") && text.contains("vec_type_hint.k.uint4,"));
}

#[test]
fn templates_in_a_file_need_no_extension() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("k.clcpp");
    write(
        &path,
        "template <class T> T id(T x) { return x; } kernel void k(global int *p) { *p = id(1); }",
    );
    let options = parsed("-cl-std=CLC++2021");
    let request = Request { source: Source::File(&path), ..request("", &options) };
    assert!(!validated(&uncached().compile(&request).unwrap().words).contains("OpExtension"));
}

#[test]
fn a_refusal_names_the_line_and_whose_fault_it_is() {
    let log = refusal("kernel void k(global long *p) {\n *p = (_BitInt(100))p[1] / p[2];\n}");
    assert!(log.starts_with("k-") && log.contains(".cl:2:26: error: cacl can't"), "{log}");
    assert!(log.contains("the fault is cacl's"), "{log}");
    let log = refusal("kernel void k(global long *p) {\n\n *p = __builtin_readcyclecounter();\n}");
    assert!(
        log.contains(".cl:3:7: error: cacl can't") && log.contains("readcyclecounter"),
        "{log}"
    );
    let log = refusal("kernel void k() {\n __asm__ volatile(\"nop\");\n}");
    assert!(log.ends_with(".cl:2:2: error: OpenCL C has no inline assembly\n"), "{log}");
}

#[test]
fn deep_nesting_is_refused_on_a_small_stack() {
    let structs: String =
        (0..300).map(|n| format!("typedef struct {{ S{n} s; }} S{};", n + 1)).collect();
    let sources = [
        format!("typedef int S0; {structs} kernel void k() {{ S300 s; }}"),
        format!("kernel void k() {{ int a{}; }}", "[1]".repeat(300)),
        format!("constant int a{} = {{1}};", "[1]".repeat(126)),
        format!(
            "global int g; kernel void k(global long *p) {{ *p = (long)&g{}; }}",
            " - 1 ^ 5".repeat(150)
        ),
    ];
    let outcomes = std::thread::Builder::new().stack_size(512 << 10).spawn(move || {
        sources.map(|source| build(&source, "-cl-std=CL3.0 -w").err().map(|log| log.to_string()))
    });
    let outcomes = outcomes.unwrap().join().unwrap();
    assert!(outcomes[0].is_some() && outcomes[1].is_some() && outcomes[2].is_none());
    for log in outcomes.iter().flatten() {
        assert!(log.contains("nests deeper than 128") && log.len() < 400, "{log}");
    }
}

#[test]
fn what_is_too_long_for_one_instruction_is_split() {
    let numbers = |count| (1..=count).map(|n| format!("{n},")).collect::<String>();
    let cases: String = (0..17_000).map(|n| format!("case {n}: ")).collect();
    let mixed = "{.c = 1}, {.l = 2},".repeat(8300);
    let source = format!(
        "constant uint table[140000] = {{{}}};
        constant char text[] = \"{}\";
        constant union {{ char c; long l; }} unions[] = {{{mixed}}};
        kernel void k(global int *p) {{ switch (*p) {{ case -1: return; {cases} *p = 1; }} }}",
        numbers(70_000),
        "x".repeat(65_533),
    );
    validated(&build(&source, "").unwrap().words);
}
