//! The smaller extensions of OpenCL C, and the switch that each extension has.

use crate::harness::*;
use crate::language::output;

#[test]
fn dot_products_respect_each_sign_and_saturate() {
    let source = "kernel void k(global int8 *out) {
        char4 s = (char4)(-128, 127, -1, 2) + (char)get_global_id(0);
        uchar4 u = (uchar4)(255, 200, 3, 4);
        *out = (int8)(dot(s, s), dot(u, u), dot(s, u), dot(u, s),
            dot_4x8packed_us_int(as_uint(u), as_uint(s)), dot_acc_sat(s, s, INT_MAX - 5),
            dot_acc_sat_4x8packed_su_int(as_uint(s), as_uint(u), INT_MIN + 5), dot_acc_sat(u, u, ~0u - 5));
    }";
    let mixed = -128 * 255 + 127 * 200 - 3 + 8;
    assert_eq!(
        output(source, &[1], 8),
        [32518, 105_050, mixed, mixed, mixed, i32::MAX, i32::MIN, -1]
    );
}

#[test]
fn bit_fields_work_at_each_width() {
    let source = "kernel void k(global int8 *out) {
        uint four = 4 + get_global_id(0);
        *out = (int8)(bitfield_extract_signed((uchar)0xa5, four, four), bitfield_extract_unsigned(-1, four, 28),
            bitfield_extract_signed(-1, four, 0), bitfield_insert((short)-1, (short)2, four, 8),
            bitfield_insert(0L, -1L, 8 * four, 32) >> 40, bit_reverse((uchar)four),
            bit_reverse((int2)(1, 6)));
    }";
    assert_eq!(output(source, &[1], 8), [-6, 0x0fff_ffff, 0, -4049, -1, 32, i32::MIN, 0x6000_0000]);
}

#[test]
fn work_groups_multiply_and_combine_bits() {
    let source = "kernel void k(global int4 *out) {
        int id = get_local_id(0);
        out[id] = (int4)(work_group_scan_exclusive_mul(id + 1.0f), work_group_reduce_or(1L << id),
            work_group_scan_inclusive_xor(id), work_group_scan_exclusive_logical_and(id < 2));
    }";
    assert_eq!(output(source, &[4], 16), [1, 15, 0, 1, 1, 15, 1, 1, 2, 15, 3, 1, 6, 15, 0, 0]);
}

#[test]
fn float_atomics_lose_no_update_between_threads() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global atomic_double *wide, global atomic_float *single, global atomic_half *narrow) {
        local atomic_float in_group;
        int id = get_global_id(0);
        if (get_local_id(0) == 0) atomic_init(&in_group, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&in_group, 0.5f, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_sub(single, atomic_load(&in_group));
        atomic_fetch_min(single + 1, id == 9 ? NAN : -id);
        atomic_fetch_add(wide, id);
        // Neighbouring halves share a word.
        if (id % 64 < 2) atomic_fetch_add(narrow + id % 2, (half)1);
        atomic_fetch_max(narrow + 2, (half)(id % 5));
    }";
    let (cl, items) = (Session::new(), 1 << 16);
    let (wide, single, narrow) = (cl.buffer(&[0f64]), cl.buffer(&[0f32; 2]), cl.buffer(&[0u16; 3]));
    let kernel = cl.kernel(source, "-cl-std=CL3.0");
    assert_eq!(cl.launch(kernel, &[&wide, &single, &narrow], &[items], &[64]), CL_SUCCESS);
    assert_eq!(cl.read::<f64>(wide), [(items * (items - 1) / 2) as f64]);
    assert_eq!(cl.read::<f32>(single), [-32768.0, -65535.0]);
    // 1,024 twice, and 4.
    assert_eq!(cl.read::<u16>(narrow), [0x6400, 0x6400, 0x4400]);
}

#[test]
fn the_clocks_advance_together() {
    let source = "kernel void k(global int *out) {
        ulong start = clock_read_device();
        while (clock_read_work_group() == start) {}
        uint2 parts = clock_read_hilo_sub_group();
        *out = start < upsample(parts.hi, parts.lo) && upsample(parts.hi, parts.lo) <= clock_read_device();
    }";
    assert_eq!(output(source, &[1], 1), [1]);
}

/// Each extension, and a statement that needs it and no other of these.
const USES: [(&str, &str); 17] = [
    ("cl_khr_subgroup_extended_types", "*o = sub_group_broadcast((int2)1, 0).x"),
    ("cl_khr_subgroup_non_uniform_vote", "*o = sub_group_elect()"),
    ("cl_khr_subgroup_ballot", "*o = get_sub_group_eq_mask().x"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "*o = sub_group_non_uniform_reduce_add(1)"),
    ("cl_khr_subgroup_shuffle", "*o = sub_group_shuffle(1, 0)"),
    ("cl_khr_subgroup_shuffle_relative", "*o = sub_group_shuffle_up(1, 0)"),
    ("cl_khr_subgroup_clustered_reduce", "*o = sub_group_clustered_reduce_add(1, 1)"),
    ("cl_khr_subgroup_rotate", "*o = sub_group_rotate(1, 0)"),
    ("cl_khr_work_group_uniform_arithmetic", "*o = work_group_reduce_mul(1)"),
    ("cl_khr_extended_bit_ops", "*o = bit_reverse(1)"),
    ("cl_khr_integer_dot_product", "*o = dot((char4)1, (char4)1)"),
    ("cl_khr_kernel_clock", "*o = clock_read_device()"),
    ("cl_ext_float_atomics", "atomic_fetch_add((global atomic_float *)o, 1)"),
    ("cl_intel_subgroups_char", "*o = intel_sub_group_block_read_uc((global uchar *)o)"),
    ("cl_intel_subgroups_short", "*o = intel_sub_group_block_read_us((global ushort *)o)"),
    ("cl_intel_subgroups_long", "*o = intel_sub_group_block_read_ul((global ulong *)o)"),
    ("cl_intel_subgroups", "*o = intel_sub_group_shuffle(1, 0)"),
];

#[test]
fn switching_an_extension_off_takes_its_name_macro_and_functions() {
    let names = serde_json::to_string(&USES.map(|(name, _)| name)).unwrap();
    for profile in [INTEL_SUB_GROUPS.1.into(), format!(r#"{{"disable-extensions": {names}}}"#)] {
        let run = isolated(&[("CACL_DEVICE", &profile)], || {
            let cl = Session::new();
            let listed = text!(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS));
            let builds = |source: String| {
                cl.build(cl.source(&source), "-cl-std=CL3.0 -Werror") == CL_SUCCESS
            };
            let all = USES.map(|(name, _)| format!("defined({name})"));
            let (is_on, [any, every]) =
                (listed.contains(USES[0].0), ["||", "&&"].map(|it| all.join(it)));
            assert!(builds(format!(
                "#if ({any}) != {0} || ({every}) != {0}\n#error\n#endif",
                u8::from(is_on)
            )));
            for (name, statement) in USES {
                assert_eq!(listed.split(' ').any(|it| it == name), is_on, "{name}");
                assert_eq!(
                    builds(format!("kernel void k(global int *o) {{ {statement}; }}")),
                    is_on,
                    "{name}"
                );
            }
            println!("<{is_on}>");
        });
        assert!(
            run.stdout.contains(&format!("<{}>", profile == INTEL_SUB_GROUPS.1)),
            "{}",
            run.stdout
        );
    }
}
