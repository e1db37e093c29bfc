//! Reads of memory that was never written, and uses of regions that are mapped.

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

#[test]
fn a_transfer_may_only_read_a_mapped_region_and_only_if_that_is_mapped_for_reading() {
    let run = isolated(&DETECT, || {
        let cl = Session::new();
        let (buffer, other, mut word) = (cl.buffer(&[0; 4]), cl.buffer(&[0]), 0);
        let (queue, host) = (cl.queue, (&raw mut word).cast::<c_void>());
        let maps = [(CL_MAP_READ, 0), (CL_MAP_WRITE, 4)].map(|it| cl.map(buffer, it.0, it.1, 4));
        assert_eq!(enqueue!(clEnqueueReadBuffer(queue, buffer, 1, 0, 4, host)), 0);
        assert_eq!(enqueue!(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 4)), 0);
        assert_eq!(enqueue!(clEnqueueReadBuffer(queue, other, 1, 0, 4, maps[1].unwrap())), 0);

        here(|| enqueue!(clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, host)));
        here(|| enqueue!(clEnqueueCopyBuffer(queue, buffer, other, 4, 0, 4)));
        here(|| enqueue!(clEnqueueFillBuffer(queue, buffer, host, 4, 4, 12)));

        for map in maps {
            assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, buffer, map.unwrap())), 0);
        }
        assert_eq!(enqueue!(clEnqueueFillBuffer(queue, buffer, host, 4, 0, 16)), 0);
        ok!(clFinish(queue));
    });
    let messages: Vec<_> = run.findings().iter().map(|it| &*it.message).collect();
    assert_eq!(
        messages,
        [
            "clEnqueueWriteBuffer writes memory that is still mapped for reading, at offset 0 of an allocation of 16",
            "clEnqueueCopyBuffer reads memory that is still mapped for writing, at offset 4 of an allocation of 16",
            "clEnqueueFillBuffer writes memory that is still mapped for writing, at offset 4 of an allocation of 16",
        ]
    );
    assert!(points_to(&run.findings()[1].place, "clEnqueueCopyBuffer(queue, buffer, other"));
}

#[test]
fn unset_bytes_stay_unset_when_they_are_copied_into_a_buffer_made_from_host_memory() {
    let run = isolated(&DETECT, || {
        let (cl, heard) = Session::listening();
        for (lines, flag) in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR].into_iter().enumerate() {
            let mut host = [1, 2];
            let buffer =
                create!(clCreateBuffer(cl.context, flag, 8, host.as_mut_ptr().cast())).unwrap();
            let source = "kernel void k(global int *x, int at, global int *out) { *out = x[at]; }";
            let kernel = cl.kernel(&("\n".repeat(lines) + source), "");
            let is_found = |at: i32| {
                cl.run(kernel, &[&buffer, &at, &cl.buffer(&[0])], &[1]);
                heard.lock().unwrap().pop().is_some()
            };
            let copy = |from| {
                assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue, from, buffer, 0, 4, 4)), 0)
            };
            let unset = cl.allocate(0, 4).unwrap();
            assert!(!is_found(1));
            [unset, cl.buffer(&[3])].into_iter().for_each(copy);
            assert!(!is_found(1));
            copy(unset);
            assert_eq!([0, 1].map(is_found), [false, true]);
        }
    });
    assert!(run.stderr.contains("a command has copied unset bytes over them"), "{}", run.stderr);
}
