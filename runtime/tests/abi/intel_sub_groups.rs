//! Intel's block reads and writes, and the size of sub-group that its extensions get.

use crate::harness::*;

fn sub_group_size(cl: &Session, source: &str) -> [usize; 3] {
    let (kernel, out, local) = (cl.kernel(source, ""), cl.buffer(&[0u32]), 64usize);
    assert_eq!(cl.launch(kernel, &[&out], &[local], &[local]), CL_SUCCESS);
    let ask = |name| {
        info!(usize, clGetKernelSubGroupInfo(kernel, cl.device, name, 8, (&raw const local).cast()))
    };
    let seen = cl.read::<u32>(out)[0] as usize;
    [
        seen,
        ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE),
        ask(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL),
    ]
}

const SHUFFLES: &str =
    "kernel void k(global uint *o) { *o = intel_sub_group_shuffle(get_max_sub_group_size(), 0); }";

#[test]
fn the_default_device_lacks_the_functions_but_takes_a_required_size() {
    let cl = Session::new();
    assert!(!has_extension("cl_intel_subgroups") && !has_extension("cl_intel_subgroups_char"));
    assert_eq!(cl.build(cl.source(SHUFFLES), ""), CL_BUILD_PROGRAM_FAILURE);
    let khronos = SHUFFLES.replace("intel_", "");
    assert_eq!(sub_group_size(&cl, &khronos), [32, 32, 0]);
    let required = format!("__attribute__((intel_reqd_sub_group_size(128))) {khronos}");
    assert_eq!(sub_group_size(&cl, &required), [128; 3]);
    let sizes = list!(usize, clGetDeviceInfo(cl.device, CL_DEVICE_SUB_GROUP_SIZES_INTEL));
    assert_eq!(sizes, [1, 2, 4, 8, 16, 32, 64, 128]);
}

#[test]
fn a_kernel_that_calls_the_functions_gets_eight_and_any_other_sixteen() {
    for profile in [INTEL_SUB_GROUPS, ("CACL_DEVICE", "intel")] {
        isolated(&[profile], || {
            let cl = Session::new();
            let beside = SHUFFLES.replace("intel_", "") + &SHUFFLES.replace(" k(", " other(");
            assert_eq!(sub_group_size(&cl, &beside), [16, 16, 0]);
            assert_eq!(sub_group_size(&cl, SHUFFLES), [8, 8, 0]);
        });
    }
}

#[test]
fn a_profiles_size_holds_for_them_too() {
    let profile = r#"{"enable-extensions": ["cl_intel_subgroups"], "sub-group-size": 4}"#;
    isolated(&[("CACL_DEVICE", profile)], || {
        assert_eq!(sub_group_size(&Session::new(), SHUFFLES), [4, 4, 0]);
    });
}

#[test]
fn a_blocks_components_are_a_sub_group_apart() {
    let source = "kernel void k(global uchar *in, global ulong *out) {
        ushort2 pair = intel_sub_group_block_read_us2((global ushort *)in);
        uchar16 bytes = intel_sub_group_block_read_uc16(in);
        intel_sub_group_block_write_ul4(out, (ulong4)(pair.x, pair.y, bytes.s1, bytes.sf));
    }";
    isolated(&[INTEL_SUB_GROUPS], || {
        let cl = Session::new();
        let (input, out) = (cl.buffer(&Vec::from_iter(0..128u8)), cl.buffer(&[0u64; 32]));
        assert_eq!(cl.launch(cl.kernel(source, ""), &[&input, &out], &[8], &[8]), CL_SUCCESS);
        let pairs = (0..16).map(|index| 2 * index + 256 * (2 * index + 1));
        assert_eq!(cl.read::<u64>(out), Vec::from_iter(pairs.chain(8..16).chain(120..128)));
    });
}

/// An image with two rows of 32 bytes, which count up.
fn image(cl: &Session, order: cl_channel_order, width: usize) -> cl_mem {
    let format =
        cl_image_format { image_channel_order: order, image_channel_data_type: CL_UNORM_INT8 };
    let mut bytes = Vec::from_iter(0..64u8);
    let (flags, bytes) = (CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
    create!(clCreateImage2D(cl.context, flags, &format, width, 2, 0, bytes)).unwrap()
}

#[test]
fn an_images_block_counts_bytes_and_repeats_the_edge() {
    let detect = ("CACL_DETECT", "race,uninitialised,arithmetic,misaligned");
    let run = isolated(&[INTEL_SUB_GROUPS, detect], || {
        let source =
            "kernel void k(read_only image2d_t from, read_write image2d_t to, global uint4 *out) {
            uint2 words = intel_sub_group_block_read2(from, (int2)(6, 1));
            intel_sub_group_block_write_uc2(to, (int2)(28, 0), (uchar2)(100, 200));
            sub_group_barrier(CLK_IMAGE_MEM_FENCE);
            ulong wide = intel_sub_group_block_read_ul(to, (int2)(0, 1));
            out[get_global_id(0)] = (uint4)(words, as_uint2(wide));
        }";
        let cl = Session::new();
        let (from, to, out) =
            (image(&cl, CL_RGBA, 8), image(&cl, CL_RGBA, 8), cl.buffer(&[0u8; 128]));
        let kernel = cl.kernel(source, "-cl-std=CL3.0");
        assert_eq!(cl.launch(kernel, &[&from, &to, &out], &[8], &[8]), CL_SUCCESS);
        let in_last_row = |x: u8| 32 + if x < 32 { x } else { 28 + x % 4 };
        let expected = (0..8).flat_map(|lane| {
            let word = (0..4).map(move |byte| in_last_row(6 + 4 * lane + byte));
            let wide = (8 * lane..8 * lane + 8).map(move |x| if x < 28 { 32 + x } else { 200 });
            word.clone().chain(word).chain(wide)
        });
        assert_eq!(cl.read::<u8>(out), Vec::from_iter(expected));
    });
    assert_eq!(run.stderr, "");
}

#[test]
fn an_image_of_smaller_texels_has_no_edge_to_repeat() {
    let run = isolated(&[INTEL_SUB_GROUPS], || {
        let source = "kernel void k(read_only image2d_t from, global uint *out) {
            out[get_global_id(0)] = intel_sub_group_block_read(from, (int2)(4, 0));
        }";
        let cl = Session::new();
        let (from, out) = (image(&cl, CL_R, 32), cl.buffer(&[0u8; 32]));
        assert_eq!(cl.launch(cl.kernel(source, ""), &[&from, &out], &[8], &[8]), CL_SUCCESS);
        assert_eq!(cl.read::<u8>(out), Vec::from_iter((4..32).chain([0; 4])));
    });
    assert!(
        run.stderr.contains("error[out-of-bounds]: read at (32, 0, 0) of image `from`"),
        "{}",
        run.stderr
    );
}
