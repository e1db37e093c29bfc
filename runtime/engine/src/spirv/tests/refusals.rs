//! Each kind of bad or excessive module is refused in words that name the cause.

use super::*;

#[track_caller]
fn refused(modules: &[Vec<u32>], words: &str) {
    let log = link(modules).err().expect("the module was accepted");
    assert!(log.contains(words), "{log:?} lacks {words:?}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Functions `%f0` to `%f{depth}`, each calling the next this many times.
fn call_tree(depth: usize, calls: usize) -> Vec<u32> {
    let functions = lines(depth + 1, |at| {
        let call = |n| format!("%c{at}_{n} = OpFunctionCall %void %f{}", at + 1);
        let body = lines(if at < depth { calls } else { 0 }, call);
        format!(
            "%f{at} = OpFunction %void None %procedure %l{at} = OpLabel {body} OpReturn OpFunctionEnd"
        )
    });
    assemble("", "%c = OpFunctionCall %void %f0", &functions)
}

#[test]
fn every_truncation_is_refused_or_holds_no_kernel() {
    let bytes = to_bytes(&call_tree(1, 1));
    for length in 0..bytes.len() {
        let linked = Module::parse(&bytes[..length])
            .and_then(|module| translate(&[module], &Default::default()));
        assert!(linked.map_or(true, |linked| linked.kernels.is_empty()), "{length}");
    }
}

#[test]
fn recursion_shows_its_cycle() {
    let source = "int odd(int n); int even(int n) { return n ? odd(n - 1) : 1; }
        int odd(int n) { return n ? even(n - 1) : 0; }
        kernel void k(global int *out) { *out = even(*out); }";
    refused(&[compile(source)], "`even` calls `odd` calls `even`");
}

#[test]
fn missing_and_repeated_symbols_are_named() {
    let user = compile(
        "int twice(int); extern constant int n; kernel void k(global int *p) { *p = twice(n); }",
    );
    let function = compile("int twice(int x) { return 2 * x; }");
    let variable = compile("constant int n = 4;");
    let all = [function.clone(), user, variable, function];
    refused(&all[..2], "`n` is declared but no module defines it");
    refused(&all[1..3], "`twice` is declared but no module defines it");
    refused(&all, "`twice` is defined more than once");
    assert_eq!(link(&all[..3]).unwrap().kernels.len(), 1);
}

#[test]
fn unsupported_things_are_named() {
    refused(&[assemble("", "%x = OpDPdx %float %one", "")], "OpDPdx");
    refused(&[assemble("", "OpRetainEvent %one", "")], "OpRetainEvent");
    refused(&[assemble("%q = OpTypeQueue", "%x = OpUndef %q", "")], "OpTypeQueue");
    refused(&[assemble("%w = OpTypeInt 128 0", "%x = OpUndef %w", "")], "128 bits");
}

#[test]
fn mismatched_types_are_refused() {
    let wide = "%wide = OpConstant %long 1";
    for body in [
        "%x = OpIAdd %int %one %wide",
        "%x = OpIAdd %long %one %one",
        "%x = OpFAdd %int %one %one",
        "%x = OpBitcast %long %one",
        "%x = OpSelect %int %one %one %one",
        "%x = OpAtomicIAdd %int %out %one %one %wide",
    ] {
        refused(&[assemble(wide, body, "")], "don't fit");
    }
}

#[test]
fn a_use_needs_its_definition_on_every_path() {
    let body = "%n = OpLoad %int %out %test = OpIEqual %bool %n %one
        OpBranchConditional %test %then %after
        %then = OpLabel %x = OpIAdd %int %n %n OpBranch %after
        %after = OpLabel OpStore %out %x";
    refused(&[assemble("", body, "")], "not defined on every path");
}

#[test]
fn limits_are_named() {
    assert!(link(&[call_tree(120, 1)]).is_ok());
    refused(&[call_tree(200, 1)], "calls nest deeper");
    refused(&[call_tree(100, 2)], "instructions once inlined");

    let nested = lines(1000, |at| format!("%t{} = OpTypeStruct %t{at}", at + 1));
    let types = format!("%t0 = OpTypeStruct %int\n{nested}");
    assert!(link(&[assemble(&types, "%x = OpUndef %t60", "")]).is_ok());
    refused(&[assemble(&types, "%x = OpUndef %t70", "")], "types nest deeper");
    refused(&[assemble(&types, "%x = OpUndef %t1000", "")], "types nest deeper");
    let cycle = "%c = OpSpecConstantOp %int IAdd %c %one";
    refused(&[assemble(cycle, "OpStore %out %c", "")], "in a cycle");

    let array = "%n = OpConstant %int 1000000000 %array = OpTypeArray %int %n";
    refused(&[assemble(array, "%x = OpUndef %array", "")], "16384 scalars");
    let private = format!("{array} %p = OpTypePointer Function %array");
    refused(&[assemble(&private, "%x = OpVariable %p Function", "")], "private memory is over");
    let global = format!(
        "{array} %p = OpTypePointer CrossWorkgroup %array %x = OpVariable %p CrossWorkgroup"
    );
    refused(&[assemble(&global, "", "")], "program-scope variables are over");
}
