//! Reads of images that were never written, and writes to regions that are mapped for reading.

use crate::harness::*;

const DETECT: [(&str, &str); 1] = [("CACL_DETECT", "uninitialised,mapped")];
const READ: &str = "kernel void k(read_only image2d_t in, global uint *out) {
    *out = read_imageui(in, (int2)(1, 1)).x;
}";
const WRITE: &str = "kernel void k(write_only image2d_t out) {
    write_imageui(out, (int2)(1, 1), (uint4)(1));
}";

/// 32 by 2 pixels of 4 bytes.
fn image(cl: &Session, buffer: cl_mem) -> cl_mem {
    let format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    // SAFETY: zeros are valid in every field.
    let mut size: cl_image_desc = unsafe { std::mem::zeroed() };
    (size.image_type, size.image_width, size.image_height) = (CL_MEM_OBJECT_IMAGE2D, 32, 2);
    size.buffer = buffer;
    create!(clCreateImage(cl.context, 0, &format, &size, null_mut())).unwrap()
}

#[test]
fn a_pixel_is_uninitialised_until_any_kind_of_write_reaches_it() {
    let run = isolated(&DETECT, || {
        let (cl, heard) = Session::listening();
        let lines = std::cell::Cell::new(0);
        // Each read is on another line, as a finding is told only once for each.
        let is_found = |image: cl_mem| {
            let source = "\n".repeat(lines.replace(lines.get() + 1)) + READ;
            cl.run(cl.kernel(&source, ""), &[&image, &cl.buffer(&[0])], &[1]);
            heard.lock().unwrap().pop().is_some()
        };
        let (corner, pixel, one, data) = ([0; 3], [1, 1, 0], [1; 3], [7u32; 4]);
        let (corner, pixel, one) = (corner.as_ptr(), pixel.as_ptr(), one.as_ptr());
        let (queue, data) = (cl.queue, data.as_ptr().cast_mut().cast());
        let [never, beside, written, filled, copied, spoilt, from_buffer, mapped, by_kernel] =
            [(); 9].map(|()| image(&cl, null_mut()));
        ok!(clEnqueueWriteImage(queue, beside, 1, corner, one, 0, 0, data, 0, null(), null_mut()));
        ok!(clEnqueueWriteImage(queue, written, 1, pixel, one, 0, 0, data, 0, null(), null_mut()));
        assert_eq!(enqueue!(clEnqueueFillImage(queue, filled, data, pixel, one)), 0);
        assert_eq!(enqueue!(clEnqueueCopyImage(queue, beside, copied, corner, pixel, one)), 0);
        assert_eq!(enqueue!(clEnqueueCopyImage(queue, never, spoilt, pixel, pixel, one)), 0);
        let set = cl.buffer(&[0; 64]);
        assert_eq!(enqueue!(clEnqueueCopyBufferToImage(queue, set, from_buffer, 0, pixel, one)), 0);
        let (flags, mut pitch, none) = (CL_MAP_WRITE, 0, null_mut());
        let map = create!(clEnqueueMapImage(
            queue,
            mapped,
            1,
            flags,
            pixel,
            one,
            &mut pitch,
            none,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, mapped, map.unwrap())), 0);
        let [unset_view, written_view] = [(); 2].map(|()| image(&cl, cl.allocate(0, 256).unwrap()));
        [by_kernel, written_view].iter().for_each(|it| cl.run(cl.kernel(WRITE, ""), &[it], &[1]));

        assert_eq!([never, beside, spoilt, unset_view].map(is_found), [true; 4]);
        let good = [written, filled, copied, from_buffer, mapped, by_kernel, written_view];
        assert_eq!(good.map(is_found), [false; 7]);
        assert!(!is_found(image(&cl, set)));
    });
    assert!(run.stderr.contains("clCreateImage made these 256 bytes"), "{}", run.stderr);
}

#[test]
fn only_the_hosts_own_write_to_a_map_for_reading_is_blamed_on_it() {
    let run = isolated(&DETECT, || {
        let cl = Session::new();
        // The size tells the cases apart in the messages.
        let while_mapped = |size, flags, act: &dyn Fn(cl_mem, *mut c_void)| {
            let buffer = cl.buffer(&[0; 8]);
            let map = cl.map(buffer, flags, 0, size).unwrap();
            act(buffer, map);
            assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, map)), 0);
            ok!(clFinish(cl.queue));
        };
        // SAFETY: a map is the buffer's own memory, which is writable.
        let write = |_, map: *mut c_void| unsafe { *map.cast() = 1 };
        while_mapped(4, CL_MAP_READ, &write);
        while_mapped(8, CL_MAP_READ | CL_MAP_WRITE, &write);
        while_mapped(12, CL_MAP_READ, &|_, _| {});
        let kernel = cl.kernel("kernel void k(global int *x) { *x = 1; }", "");
        while_mapped(16, CL_MAP_READ, &|buffer, _| cl.run(kernel, &[&buffer], &[1]));
        while_mapped(20, CL_MAP_READ, &|_, map| {
            assert_eq!(enqueue!(clEnqueueReadBuffer(cl.queue, cl.buffer(&[1]), 1, 0, 4, map)), 0);
        });
    });
    let messages: Vec<_> = run.findings().iter().map(|it| &*it.message).collect();
    let host = "the host wrote to a region of 4 bytes that was mapped only for reading";
    assert_eq!(messages, [host, "argument `x` was written while it is mapped for reading"]);
}
