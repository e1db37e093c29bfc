//! SPIR-V that optimisers and people write, and unoptimised clang does not.

use crate::harness::*;

/// Runs `body`, in which `%n` is 1 and `%cN` is N, and gives the `int` that it names `%result`.
fn result(declarations: &str, body: &str) -> i32 {
    let constants: String = (0..=8).map(|n| format!("%c{n} = OpConstant %int {n}\n")).collect();
    let module = assemble(&format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %ints = OpTypePointer CrossWorkgroup %int
        %kernel = OpTypeFunction %void %ints
        {constants} {declarations}
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %ints
        %entry = OpLabel
        %n = OpLoad %int %out
        {body}
        OpStore %out %result
        OpReturn
        OpFunctionEnd"#
    ));
    let cl = Session::new();
    let out = cl.buffer(&[1]);
    cl.run(cl.kernel_of(cl.il(&module).unwrap(), ""), &[&out], &[1]);
    cl.read(out)[0]
}

#[test]
fn phis_swap_at_once_and_blocks_come_in_any_order() {
    let body = "OpBranch %loop
        %last = OpLabel
        %tens = OpIMul %int %a %c8
        OpBranch %end
        %loop = OpLabel
        %a = OpPhi %int %c1 %entry %b %loop
        %b = OpPhi %int %c2 %entry %a %loop
        %i = OpPhi %int %n %entry %next %loop
        %next = OpIAdd %int %i %c1
        %again = OpULessThan %bool %i %c4
        OpBranchConditional %again %loop %last
        %end = OpLabel
        %result = OpIAdd %int %tens %b";
    assert_eq!(result("", body), 2 * 8 + 1);
}

#[test]
fn odd_widths_wrap_and_extend_at_their_own_top_bit() {
    let body = "%seven = OpIMul %int %n %c7
        %small = OpUConvert %i3 %seven
        %sum = OpIAdd %i3 %small %small
        %wide = OpSConvert %i33 %sum
        %half = OpShiftRightLogical %i33 %wide %c2
        %result = OpUConvert %int %half";
    assert_eq!(result("%i3 = OpTypeInt 3 0 %i33 = OpTypeInt 33 0", body), i32::MAX);
}

#[test]
fn vectors_of_booleans_cast_to_bits() {
    let types = "%bools = OpTypeVector %bool 4 %i4 = OpTypeInt 4 0 %int4 = OpTypeVector %int 4
        %limits = OpConstantComposite %int4 %c2 %c0 %c3 %c3";
    let body = "%all = OpCompositeConstruct %int4 %n %n %n %n
        %below = OpULessThan %bools %all %limits
        %bits = OpBitcast %i4 %below
        %result = OpUConvert %int %bits";
    assert_eq!(result(types, body), 0b1101);
}

#[test]
fn instructions_that_opencl_c_lacks() {
    let types = "%pair = OpTypeStruct %int %int %x = OpConstant %int 0xfffffff9";
    for (body, expected) in [
        ("%result = OpSMod %int %x %c3", 2),
        ("%result = OpBitReverse %int %c6", 0x6000_0000),
        ("%result = OpBitFieldSExtract %int %c6 %n %c2", -1),
        ("%result = OpBitFieldUExtract %int %x %n %c4", 0b1100),
        ("%result = OpBitFieldInsert %int %c1 %x %c4 %c4", 0x91),
        ("%p = OpIAddCarry %pair %x %c7 %result = OpCompositeExtract %int %p 1", 1),
        ("%p = OpUMulExtended %pair %x %c7 %result = OpCompositeExtract %int %p 1", 6),
        ("%p = OpSMulExtended %pair %x %c7 %result = OpCompositeExtract %int %p 1", -1),
    ] {
        assert_eq!(result(types, body), expected, "{body}");
    }
}

#[test]
fn an_arrays_length_may_be_computed() {
    let types = "%base = OpSpecConstant %int 2
        %length = OpSpecConstantOp %int IAdd %base %c1
        %array = OpTypeArray %int %length
        %values = OpConstantComposite %array %c4 %c5 %c6
        %arrays = OpTypePointer UniformConstant %array
        %elements = OpTypePointer UniformConstant %int
        %table = OpVariable %arrays UniformConstant %values";
    let body = "%at = OpAccessChain %elements %table %n %result = OpLoad %int %at";
    assert_eq!(result(types, body), 5);
}

#[test]
fn built_ins_may_arrive_as_imports() {
    let import = r#"OpDecorate %min LinkageAttributes "_Z10atomic_minPU3AS1VTT" Import
        %minus = OpConstant %int 0xffffffff
        %binary = OpTypeFunction %int %ints %int
        %min = OpFunction %int None %binary
        %pointer = OpFunctionParameter %ints
        %value = OpFunctionParameter %int
        OpFunctionEnd"#;
    let body = "%old = OpFunctionCall %int %min %out %minus %result = OpLoad %int %out";
    assert_eq!(result(&import.replace("TT", "ii"), body), -1);
    assert_eq!(result(&import.replace("TT", "jj"), body), 1);
}

/// `llvm-spirv` 19 writes `global int *global p = &table[2];` so, with no cast of the base.
#[test]
fn a_constant_pointer_steps_by_the_type_of_its_result() {
    let declarations = "%byte = OpTypeInt 8 0 %bytes = OpTypePointer CrossWorkgroup %byte
        %array = OpTypeArray %int %c4 %arrays = OpTypePointer CrossWorkgroup %array
        %values = OpConstantComposite %array %c4 %c5 %c6 %c7
        %table = OpVariable %arrays CrossWorkgroup %values
        %third = OpSpecConstantOp %bytes PtrAccessChain %table %c8";
    let body = "%pointer = OpBitcast %ints %third %result = OpLoad %int %pointer";
    assert_eq!(result(declarations, body), 6);
}
