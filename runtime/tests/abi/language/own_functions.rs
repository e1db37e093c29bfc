//! A program's own functions, whatever they are called and whichever unit defines them.

use super::{CL3, CPP, linked, linked_output};
use crate::harness::*;

const LOOKALIKES: [(&str, &str); 6] = [
    ("int convert_rgb(int x)", "x + 1"),
    ("float length(float2 v, float scale)", "v.x * scale"),
    ("float2 rotate(float2 v, float turns)", "v.yx * turns"),
    ("int atomic_add(int a, int b)", "a + b + 1"),
    ("int vload_all(int x)", "x * 2"),
    ("int get_image_id(int x)", "x * 3"),
];

const CALLER: &str = "kernel void k(global int *out) {
    out[0] = convert_rgb(1);
    out[1] = length((float2)(3, 4), 10.0f);
    out[2] = rotate((float2)(3, 4), 2.0f).x;
    out[3] = atomic_add(1, 2);
    out[4] = vload_all(4) + get_image_id(1);
}";

#[test]
fn a_function_named_like_a_built_in_is_the_programs_own() {
    for (attribute, options) in [("__attribute__((overloadable))", ""), ("", CPP)] {
        let define =
            LOOKALIKES.map(|(head, value)| format!("{attribute} {head} {{ return {value}; }}\n"));
        let declare = LOOKALIKES.map(|(head, _)| format!("{attribute} {head};\n"));
        let (definitions, declarations) = (define.concat(), declare.concat());
        let expected = [2, 30, 8, 4, 11];
        assert_eq!(linked_output(&[&(definitions.clone() + CALLER)], options), expected);
        assert_eq!(linked_output(&[&(declarations + CALLER), &definitions], options), expected);
    }
}

#[test]
fn the_built_ins_of_the_same_name_stay_callable() {
    for (attribute, options) in [("__attribute__((overloadable))", ""), ("", ""), ("", CPP)] {
        // With only the first, clang would call it for the `int` too, after a mere warning.
        let add = "float atomic_add(volatile global float *p, float x) { return *p += x; }";
        let kernel = "kernel void k(global int *out) { atomic_add(out, 1); }";
        assert_eq!(linked_output(&[&format!("{attribute} {add} {kernel}")], options), [1]);
        let length = "float length(float2 v, float scale) { return length(v) * scale; }";
        let kernel = "kernel void k(global int *out) { *out = length((float2)(3, 4), 2.0f); }";
        assert_eq!(linked_output(&[&format!("{attribute} {length} {kernel}")], options), [10]);
    }
    let source = "kernel void dot(global int *out) { *out = dot((float2)(1, 2), (float2)(3, 4)); }
        kernel void k(global int *out) { dot(out); }";
    assert_eq!(linked_output(&[source], ""), [11]);
}

#[test]
fn a_static_function_may_take_a_built_ins_name() {
    let source = "static int mix(int a, int b) { return a * 10 + b; }
        kernel void k(global int *out) { *out = mix(3, 4); }";
    assert_eq!(linked_output(&[source], ""), [34]);
}

#[test]
fn another_unit_defines_an_overload_that_differs_only_in_its_pointer() {
    let add = "__attribute__((overloadable)) int atomic_add(volatile private int *p, int x)";
    let inc = "__attribute__((overloadable)) long atomic_inc(volatile global long *p)";
    let definitions = format!("{add} {{ return 7; }} {inc} {{ return 8; }}");
    let caller = format!(
        "{add}; {inc};
        kernel void k(global int *out) {{
            int own = 0;
            out[0] = atomic_add(&own, 1);
            out[1] = atomic_inc((global long *)out);
            atomic_inc(&out[2]);
        }}"
    );
    assert_eq!(linked_output(&[&caller, &definitions], ""), [7, 8, 1]);
}

#[test]
fn a_definition_replaces_even_a_built_in_of_the_same_signature() {
    let source = "__attribute__((overloadable)) int popcount(int x) { return 40 + x; }
        float tanf(float x);
        kernel void k(global int *out) { out[0] = popcount(out[0] + 2); out[1] = tanf(1); }";
    assert_eq!(linked_output(&[source, "float tanf(float x) { return 7; }"], ""), [42, 7]);
}

#[test]
fn helpers_take_images_and_samplers_in_any_order_of_functions() {
    let helper = "int texel(read_only image2d_t i, sampler_t s) { return read_imagei(i, s, (int2)(5, 1)).x; }";
    let earlier = "kernel void earlier(global int *out, read_only image2d_t i) {
        const sampler_t s = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        *out = read_imagei(i, s, (int2)0).x;
    }";
    let kernel = "kernel void k(global int *out, read_only image2d_t i, sampler_t s) {
        out[0] = texel(i, s);
        out[1] = texel(i, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST);
    }";
    let cl = Session::new();
    let format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };
    let (mut texels, flags) = ([1, 2, 3, 4], CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
    let texels = texels.as_mut_ptr().cast();
    let image = create!(clCreateImage2D(cl.context, flags, &format, 2, 2, 0, texels)).unwrap();
    let sampler =
        create!(clCreateSampler(cl.context, 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
    for parts in [[helper, kernel, ""], [earlier, helper, kernel]] {
        let out = cl.buffer(&[-1; 2]);
        cl.run(linked(&cl, &[&parts.concat()], ""), &[&out, &image, &sampler.unwrap()], &[1]);
        assert_eq!(cl.read::<i32>(out), [4, 0]);
    }
}

#[test]
fn a_kernel_calls_kernels_of_its_own_unit_and_of_others() {
    let far = "typedef struct { int a, b; } Pair; kernel void far(global int *out, Pair p) { out[1] = p.b; }";
    let near = "typedef struct { int a, b; } Pair; kernel void far(global int *out, Pair p);
        kernel void near(global int *out) { out[0] = 5; }
        kernel void k(global int *out) { near(out); far(out, (Pair){1, 6}); }";
    assert_eq!(linked_output(&[near, far], CL3), [5, 6]);
}

#[test]
fn opencl_2_0_has_blocks_and_may_mention_what_the_device_lacks() {
    let source = "int unused(read_only pipe int p) { int x; return read_pipe(p, &x); }
        kernel void k(global int *out) {
            int base = out[0] + 3;
            int (^add)(int) = ^(int x) { return base + x; };
            int (^square)(int) = ^(int x) { return x * x; };
            out[0] = square(add(4));
        }";
    assert_eq!(linked_output(&[source], "-cl-std=CL2.0"), [49]);
}

#[test]
fn a_jump_backwards_may_lead_to_the_first_use_of_a_block() {
    let source = "kernel void k(global int *out) {
        goto second;
        never: out[1] = 9;
        first: out[0] += out[1] > 0 && out[1] < 5 ? 10 : 20; return;
        second: out[1] = 2; goto first;
    }";
    assert_eq!(linked_output(&[source], "-w"), [10, 2]);
}
