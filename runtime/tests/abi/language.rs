//! OpenCL C's data and calls: structs, vectors, address spaces and work-item functions.

mod clang_extensions;
mod cpp;
mod initialisers;
mod llvm_spirv;
mod own_functions;

use crate::harness::*;
use cacl_clc::{ALL_EXTENSIONS, Compiler, Options, Request, Source, Stage};
use std::process::Command;

const CL3: &str = "-cl-std=CL3.0";
const CPP: &str = "-cl-std=CLC++2021";

/// Runs `k(global int *out)` on one work-group, over a buffer of zeros.
pub fn output(source: &str, work_items: &[usize], length: usize) -> Vec<i32> {
    let cl = Session::new();
    let out = cl.buffer(&vec![0; length]);
    let kernel = match llvm_spirv::module_if_asked_for(source) {
        Some(module) => cl.kernel_of(cl.il(&module).unwrap(), ""),
        None => cl.kernel(source, CL3),
    };
    assert_eq!(cl.launch(kernel, &[&out], work_items, work_items), CL_SUCCESS);
    cl.read(out)
}

/// Compiles and links units, whose modules must also pass `spirv-val`, and gives the kernel `k`.
fn linked(cl: &Session, units: &[&str], options: &str) -> cl_kernel {
    let compile = |source: &&str| {
        validate(source, options);
        let (program, options) = (cl.source(source), CString::new(options).unwrap());
        let options = options.as_ptr();
        ok!(clCompileProgram(program, 0, null(), options, 0, null(), null_mut(), None, null_mut()));
        program
    };
    let (program, status) =
        crate::programs::link(cl, c"", &units.iter().map(compile).collect::<Vec<_>>());
    assert_eq!(status, CL_SUCCESS, "{}", cl.log(program));
    create!(clCreateKernel(program, c"k".as_ptr())).unwrap()
}

fn validate(source: &str, options: &str) {
    let request = Request {
        source: Source::Text(source.as_bytes()),
        options: &Options::parse(options, Stage::Compile).unwrap(),
        headers: &[],
        extensions: ALL_EXTENSIONS,
        directory: None,
    };
    let compiled =
        Compiler::find().unwrap().compile(&request).unwrap_or_else(|log| panic!("{log}"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cacl_clc::to_bytes(&compiled.words)).unwrap();
    let verdict = Command::new("spirv-val").arg(file.path()).output().unwrap();
    assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
}

/// Links units and runs `k(global int *out)` on one work-item, over a buffer of zeros.
fn linked_output<const N: usize>(units: &[&str], options: &str) -> [i32; N] {
    let cl = Session::new();
    let out = cl.buffer(&[0; N]);
    cl.run(linked(&cl, units, options), &[&out], &[1]);
    cl.read(out).try_into().unwrap()
}

#[test]
fn work_item_functions_have_defaults_past_the_third_dimension() {
    let source = "kernel void k(global int *out) {
        if (get_global_linear_id() != 5) return;
        for (int d = 0; d < 5; d++) out[d] = 10 * get_global_size(d) + get_local_id(d);
        out[5] = 10 * get_num_groups(3) + get_group_id(7);
    }";
    assert_eq!(output(source, &[2, 3], 6), [21, 32, 10, 10, 10, 10]);
}

#[test]
fn a_callee_changes_only_its_own_copy_of_a_struct() {
    let source = "typedef struct { char c; int few[2]; } Small;
    typedef struct { int many[300]; } Large;
    int small(Small s) { return s.few[1] += s.c; }
    int large(Large l) { return l.many[299]++; }
    kernel void k(global int *out) {
        Small s = {2, {0, 5}};
        Large l = {0};
        l.many[299] = 9;
        out[0] = small(s) + small(s); out[1] = s.few[1]; out[2] = large(l) + large(l);
    }";
    assert_eq!(output(source, &[1], 3), [14, 5, 18]);
}

#[test]
fn a_copy_of_a_union_keeps_the_bytes_that_one_member_pads() {
    let source = "typedef union { struct { char c; long l; } padded; int words[4]; } U;
    kernel void k(global int *out) {
        U a;
        for (int i = 0; i < 4; i++) a.words[i] = 0x01020300 + i;
        U b = a;
        *(global U *)out = b;
    }";
    assert_eq!(output(source, &[1], 4), [0, 1, 2, 3].map(|i| 0x01020300 + i));
}

#[test]
fn work_items_may_each_write_one_component_of_a_vector() {
    let source =
        "kernel void k(global int4 *out) { (*out)[get_local_id(0)] = 1 + get_local_id(0); }";
    assert_eq!(output(source, &[4], 4), [1, 2, 3, 4]);
    let source =
        "kernel void k(global int4 *out) { if (get_local_id(0)) out->zx = 7; else out->w = 8; }";
    assert_eq!(output(source, &[2], 4), [7, 0, 7, 8]);
}

#[test]
fn three_components_fit_at_the_end_of_a_buffer() {
    let run = isolated(&[], || {
        let source = "kernel void k(global int *out) {
            vstore3((int3)(1, 2, 3), 1, out);
            vstore3(vload3(1, out).zyx, 0, out);
        }";
        assert_eq!(output(source, &[1], 6), [3, 2, 1, 1, 2, 3]);
    });
    assert!(run.findings().is_empty(), "{}", run.stderr);
}

#[test]
fn generic_pointers_know_their_address_space() {
    let source = "global int three = 3;
    global int *global last = &three;
    int describe(int *p) { return *p * 10 + (to_global(p) ? 1 : 0) + (to_local(p) ? 2 : 0) + (to_private(p) ? 4 : 0); }
    kernel void k(global int *out) {
        local int shared;
        int own = 5;
        shared = 4;
        int *all[] = {last, &shared, &own};
        for (int i = 0; i < 3; i++) out[i] = describe(all[i]);
    }";
    assert_eq!(output(source, &[1], 3), [31, 42, 54]);
}

#[test]
fn shuffles_and_reinterpretations_keep_the_lowest_part_first() {
    let source = "kernel void k(global int *out) {
        uchar8 bytes = as_uchar8(0x0807060504030201 + out[0]);
        out[1] = as_int(shuffle2(bytes.lo, bytes.hi, (uchar4)(7, 8, 2, 13) + (uchar)out[0]));
        out[2] = as_long(as_short4(bytes).wzyx) >> 16;
    }";
    assert_eq!(output(source, &[1], 3), [0, 0x06030108, 0x04030605]);
}

#[test]
fn a_switch_finds_each_of_many_cases() {
    let cases: String =
        (0..20).map(|n| format!("case {}L: r = {n}; break;", (n - 9) * (1i64 << 33))).collect();
    let source = format!(
        "kernel void k(global int *out) {{
            int r = -1;
            switch (((long)get_global_id(0) - 9) * (1L << 33)) {{ {cases} }}
            out[get_global_id(0)] = r;
        }}"
    );
    assert_eq!(output(&source, &[21], 21), (0..20).chain([-1]).collect::<Vec<_>>());
}

#[test]
fn a_local_variable_may_be_a_struct() {
    let source = "typedef struct { int count; struct { short parts[2]; } inner; } Shared;
    kernel void k(global int *out) {
        local Shared shared;
        shared.inner.parts[get_local_id(0)] = 7 + get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = shared.inner.parts[1 - get_local_id(0)];
    }";
    assert_eq!(output(source, &[2], 2), [8, 7]);
}

#[test]
fn a_uniform_branch_inside_a_divergent_one_spares_the_other_work_items() {
    let source = "kernel void k(global int *out) {
        int i = get_global_id(0), x = 3 * i;
        if (i % 2) {
            if (get_global_size(0) > 1)
                x = atomic_inc(&out[i]) - 1;
        }
        out[i] = x;
    }";
    assert_eq!(output(source, &[4], 4), [0, -1, 6, -1]);
}

#[test]
fn built_ins_choose_by_sign_and_take_scalars_for_vectors() {
    let source = "kernel void k(global int *out) {
        int z = out[0];
        vstore2(max((int2)(-1 + z, 5), 2), 0, out);
        vstore2(as_int2(max((uint2)(-1 + z, 1), 2u)), 1, out);
        vstore2(convert_int2_rtn(clamp((float2)(-1.5f + z, 9), -2.0f, 3.5f)), 2, out);
        vstore2(isless((float2)(z, 2), (float2)1), 3, out);
        out[8] = convert_uchar_sat(z - 5) + convert_char_sat(200u + z) + isless(z, 1.0f);
        int exponent;
        frexp(ldexp((float2)(1 + z), 4).y, &exponent);
        out[9] = exponent + any((char2)(z, -1)) + 10 * all((char2)(z, -1));
    }";
    assert_eq!(output(source, &[1], 10), [2, 5, -1, 2, -2, 3, -1, 0, 128, 6]);
}

#[test]
fn work_items_cooperate_through_atomics_copies_and_collectives() {
    let source = "kernel void k(global int *out) {
        local int tile[4];
        int i = get_local_id(0);
        tile[i] = work_group_scan_inclusive_add(i + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_strided_copy(out, tile, 4, 2, 0);
        wait_group_events(1, &copied);
        atomic_min(&out[1], -i);
        atomic_fetch_add_explicit((global atomic_int *)&out[3], i, memory_order_relaxed);
        int seen = 0;
        while (!atomic_compare_exchange_weak((global atomic_int *)&out[5], &seen, seen + 2)) {}
        if (work_group_any(i == 2) && i == 0) out[7] = 1;
    }";
    assert_eq!(output(source, &[4], 8), [1, -3, 3, 6, 6, 8, 10, 1]);
}
