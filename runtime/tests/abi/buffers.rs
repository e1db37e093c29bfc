//! Buffers: creation, transfers and maps.

use crate::harness::*;

fn sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    origin: usize,
    size: usize,
) -> Result<cl_mem, cl_int> {
    let region = cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(
        parent,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        (&raw const region).cast()
    ))
}

#[test]
fn bad_buffers_are_refused() {
    let cl = Session::new();
    assert_eq!(cl.allocate(0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(cl.allocate(0, usize::MAX), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(cl.allocate(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), Err(CL_INVALID_VALUE));
    assert_eq!(cl.allocate(CL_MEM_USE_HOST_PTR, 4), Err(CL_INVALID_HOST_PTR));
    let parent = cl.allocate(CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 256).unwrap();
    assert_eq!(sub_buffer(parent, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent, 0, 128, 129), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, 0, 128, usize::MAX), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    let part = sub_buffer(parent, 0, 128, 4).unwrap();
    assert_eq!(sub_buffer(part, 0, 0, 4), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(cl.map(part, CL_MAP_WRITE, 0, 4), Err(CL_INVALID_OPERATION));
}

#[test]
fn a_sub_buffer_is_a_part_of_its_parent() {
    let cl = Session::new();
    let parent = cl.buffer(&[0u16; 5000]);
    let part = sub_buffer(parent, 0, 128, 9000).unwrap();
    let pattern = [1u16, 2];
    assert_eq!(
        enqueue!(clEnqueueFillBuffer(cl.queue, part, pattern.as_ptr().cast(), 4, 4, 8996)),
        0
    );
    let expected = [vec![0; 66], pattern.repeat(2249), vec![0; 436]].concat();
    assert_eq!(cl.read::<u16>(parent), expected);
    assert_eq!(
        enqueue!(clEnqueueCopyBuffer(cl.queue, parent, part, 130, 0, 4)),
        CL_MEM_COPY_OVERLAP
    );
    assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue, parent, part, 132, 0, 4)), CL_SUCCESS);
    assert_eq!(cl.read::<u16>(part)[..2], pattern);
}

#[test]
fn rectangular_copies_agree_with_a_model() {
    const SIZE: usize = 400;
    let cl = Session::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut outcomes = std::collections::BTreeSet::new();
    for _ in 0..2000 {
        let before: Vec<u8> = (0..SIZE).map(|_| random.u8(..)).collect();
        let region = [(); 3].map(|()| random.usize(1..5));
        let row = region[0] + random.usize(..6);
        let slice = row * (region[1] + random.usize(..4));
        let [from, to] = [(); 2].map(|()| [(); 3].map(|()| random.usize(..5)));
        let cells = |at: [usize; 3]| -> Vec<usize> {
            let cell = |i| {
                at[0]
                    + i % region[0]
                    + (at[1] + i / region[0] % region[1]) * row
                    + (at[2] + i / region[0] / region[1]) * slice
            };
            (0..region.iter().product()).map(cell).collect()
        };
        let (sources, targets) = (cells(from), cells(to));
        let mut after = before.clone();
        let expected = if sources.iter().chain(&targets).any(|cell| *cell >= SIZE) {
            CL_INVALID_VALUE
        } else if sources.iter().any(|cell| targets.contains(cell)) {
            CL_MEM_COPY_OVERLAP
        } else {
            sources.iter().zip(&targets).for_each(|(from, to)| after[*to] = before[*from]);
            CL_SUCCESS
        };
        let buffer = cl.buffer(&before);
        let status = enqueue!(clEnqueueCopyBufferRect(
            cl.queue,
            buffer,
            buffer,
            from.as_ptr(),
            to.as_ptr(),
            region.as_ptr(),
            row,
            slice,
            row,
            slice
        ));
        assert_eq!((status, cl.read(buffer)), (expected, after));
        outcomes.insert(status);
        ok!(clReleaseMemObject(buffer));
    }
    assert_eq!(outcomes.len(), 3);
}

#[test]
fn offsets_that_overflow_are_out_of_bounds() {
    let cl = Session::new();
    let (buffer, mut host) = (cl.buffer(&[0u8; 16]), [0u8; 16]);
    let host = host.as_mut_ptr().cast();
    assert_eq!(
        enqueue!(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, usize::MAX, 2, host)),
        CL_INVALID_VALUE
    );
    let (origin, zero, region) = ([0, 1 << 63, 0], [0; 3], [2, 1, 1]);
    let status = enqueue!(clEnqueueReadBufferRect(
        cl.queue,
        buffer,
        CL_TRUE,
        origin.as_ptr(),
        zero.as_ptr(),
        region.as_ptr(),
        0,
        0,
        0,
        0,
        host
    ));
    assert_eq!(status, CL_INVALID_VALUE);
}

#[test]
fn maps_are_counted_and_point_into_the_host_pointer() {
    let cl = Session::new();
    let mut host = [0u8; 64];
    let host = host.as_mut_ptr().cast::<c_void>();
    let buffer = create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 64, host)).unwrap();
    let mapped = cl.map(buffer, CL_MAP_WRITE, 8, 16).unwrap();
    assert_eq!(mapped, host.wrapping_byte_add(8));
    assert_eq!(cl.map(buffer, CL_MAP_WRITE, 23, 2), Err(CL_INVALID_OPERATION));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT)), 1);
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, host)), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, mapped)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, mapped)), CL_INVALID_VALUE);
    ok!(clFinish(cl.queue));
}
