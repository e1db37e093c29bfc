//! Images: layouts, transfers, and how they reach kernels.

use crate::harness::*;

const R8: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };

fn descriptor(
    kind: cl_mem_object_type,
    [width, height, depth, layers]: [usize; 4],
) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: layers,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

fn read(
    cl: &Session,
    image: cl_mem,
    origin: [usize; 3],
    region: [usize; 3],
) -> Result<Vec<u8>, cl_int> {
    let mut pixels = vec![0; region.iter().product()];
    match enqueue!(clEnqueueReadImage(
        cl.queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        pixels.as_mut_ptr().cast()
    )) {
        CL_SUCCESS => Ok(pixels),
        code => Err(code),
    }
}

#[test]
fn host_pitches_hold_for_each_kind_copied_or_lent() {
    let cl = Session::new();
    let mut host: Vec<u8> = (0..200).collect();
    let cases = [
        (CL_MEM_OBJECT_IMAGE1D, 0, [1, 0, 0], [2, 1, 1], vec![1, 2]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, 50, [1, 1, 0], [1, 2, 1], vec![51, 101]),
        (CL_MEM_OBJECT_IMAGE2D, 0, [1, 1, 0], [1, 2, 1], vec![11, 21]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, 50, [2, 1, 1], [1, 1, 2], vec![62, 112]),
        (CL_MEM_OBJECT_IMAGE3D, 50, [0, 1, 2], [1, 2, 1], vec![110, 120]),
    ];
    for (kind, slice_pitch, origin, region, expected) in cases {
        for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
            let mut shape = descriptor(kind, [3; 4]);
            (shape.image_row_pitch, shape.image_slice_pitch) = (10, slice_pitch);
            let image =
                create!(clCreateImage(cl.context, flags, &R8, &shape, host.as_mut_ptr().cast()))
                    .unwrap();
            assert_eq!(read(&cl, image, origin, region).as_ref(), Ok(&expected));
            assert_eq!(read(&cl, image, [2, 0, 0], [2, 1, 1]), Err(CL_INVALID_VALUE));
            assert_eq!(read(&cl, image, [0, 0, 3], [1, 1, 1]), Err(CL_INVALID_VALUE));
        }
    }
}

#[test]
fn bad_images_are_refused() {
    let cl = Session::new();
    let make = |format, shape: cl_image_desc| {
        create!(clCreateImage(cl.context, 0, &format, &shape, null_mut()))
    };
    let flat = descriptor(CL_MEM_OBJECT_IMAGE2D, [4; 4]);
    assert_eq!(
        make(R8, cl_image_desc { image_width: usize::MAX, ..flat }),
        Err(CL_INVALID_IMAGE_SIZE)
    );
    assert_eq!(
        make(R8, cl_image_desc { image_row_pitch: 8, ..flat }),
        Err(CL_INVALID_IMAGE_DESCRIPTOR)
    );
    assert_eq!(
        make(R8, cl_image_desc { buffer: cl.buffer(&[0u8; 15]), ..flat }),
        Err(CL_INVALID_IMAGE_SIZE)
    );
    assert_eq!(
        make(cl_image_format { image_channel_order: CL_RGB, ..R8 }, flat),
        Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    );
    assert_eq!(
        make(cl_image_format { image_channel_order: CL_Rx, ..R8 }, flat),
        Err(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    );
}

#[test]
fn a_fill_encodes_its_colour_into_the_images_buffer() {
    let cl = Session::new();
    let buffer = cl.buffer(&[[0u8; 4]; 4]);
    let format =
        cl_image_format { image_channel_order: CL_BGRA, image_channel_data_type: CL_UNORM_INT8 };
    let shape = cl_image_desc { buffer, ..descriptor(CL_MEM_OBJECT_IMAGE2D, [2; 4]) };
    let image = create!(clCreateImage(cl.context, 0, &format, &shape, null_mut())).unwrap();
    let (colour, origin, region) = ([1.0f32, 0.2, 0.0, 9.0], [1, 0, 0], [1, 2, 1]);
    assert_eq!(
        enqueue!(clEnqueueFillImage(
            cl.queue,
            image,
            colour.as_ptr().cast(),
            origin.as_ptr(),
            region.as_ptr()
        )),
        0
    );
    assert_eq!(cl.read::<[u8; 4]>(buffer), [[0; 4], [0, 51, 255, 255]].repeat(2));
}

#[test]
fn a_kernel_gets_images_and_samplers() {
    let cl = Session::new();
    let kernel = cl.kernel(
        "kernel void k(read_only image1d_array_t in, sampler_t sampler, write_only image2d_t out) {
            int x = get_global_id(0);
            write_imageui(out, (int2)(x, 0), read_imageui(in, sampler, (float2)(x / 2.0f + 0.25f, 1)));
        }",
        "",
    );
    let (mut pixels, layered) = ([1u8, 2, 3, 4], descriptor(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2; 4]));
    let input = create!(clCreateImage(
        cl.context,
        CL_MEM_COPY_HOST_PTR,
        &R8,
        &layered,
        pixels.as_mut_ptr().cast()
    ))
    .unwrap();
    let output =
        create!(clCreateImage2D(cl.context, CL_MEM_WRITE_ONLY, &R8, 4, 1, 0, null_mut())).unwrap();
    assert_eq!(output.set(kernel, 0), CL_INVALID_MEM_OBJECT);
    for (mode, expected) in [
        (CL_ADDRESS_CLAMP_TO_EDGE, [3, 4, 4, 4]),
        (CL_ADDRESS_CLAMP, [3, 4, 0, 0]),
        (CL_ADDRESS_REPEAT, [3, 4, 3, 4]),
        (CL_ADDRESS_MIRRORED_REPEAT, [3, 4, 4, 3]),
    ] {
        let sampler =
            create!(clCreateSampler(cl.context, CL_TRUE, mode, CL_FILTER_NEAREST)).unwrap();
        cl.run(kernel, &[&input, &sampler, &output], &[4]);
        assert_eq!(read(&cl, output, [0; 3], [4, 1, 1]).unwrap(), expected);
    }
}

#[test]
fn a_texel_that_all_work_items_read_reaches_each_and_counts_for_each_if_outside() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(read_only image2d_t in, global uint *out, int n) {
            for (int x = 0; x < n; x++) out[get_global_id(0)] += read_imageui(in, (int2)(x, 0)).x;
        }";
        let mut pixels = [1u8, 20, 100];
        let data = pixels.as_mut_ptr().cast();
        let input = create!(clCreateImage2D(cl.context, CL_MEM_COPY_HOST_PTR, &R8, 3, 1, 0, data));
        let out = cl.buffer(&[0u32; 200]);
        cl.run(cl.kernel(source, ""), &[&input.unwrap(), &out, &4], &[200]);
        assert_eq!(cl.read::<u32>(out), [121; 200]);
    });
    assert_eq!(run.findings().iter().map(|it| it.count).collect::<Vec<_>>(), [200]);
}
