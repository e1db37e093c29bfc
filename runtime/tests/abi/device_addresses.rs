//! Buffers that kernels reach by their device addresses.

use crate::command_races::{FILL, finish, queue, races, start};
use crate::harness::*;
use cacl_protocol::Kind;

const FOLLOW: &str = "kernel void k(global ulong *p) { ((global int *)*p)[get_global_id(0)] = 7; }";

fn try_addressed(cl: &Session, value: u64) -> Result<cl_mem, cl_int> {
    let (properties, zeros) = ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, value, 0], [0; 36]);
    let (flags, host) = (CL_MEM_COPY_HOST_PTR, zeros.as_ptr().cast_mut().cast());
    create!(clCreateBufferWithProperties(cl.context, properties.as_ptr(), flags, 144, host))
}

/// 36 zeros, and their address.
fn addressed(cl: &Session) -> (cl_mem, u64) {
    let buffer = try_addressed(cl, CL_TRUE.into()).unwrap();
    (buffer, info!(u64, clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT)))
}

fn list(kernel: cl_kernel, addresses: &[u64]) -> cl_int {
    let (size, list) = (size_of_val(addresses), addresses.as_ptr().cast());
    cl!(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, size, list))
}

fn follower(cl: &Session, address: u64) -> cl_kernel {
    let kernel = cl.kernel(FOLLOW, "");
    assert_eq!([cl.buffer(&[address]).set(kernel, 0), list(kernel, &[address])], [CL_SUCCESS; 2]);
    kernel
}

#[test]
fn an_address_serves_as_an_argument_and_as_a_stored_pointer() {
    let cl = Session::new();
    let (buffer, address) = addressed(&cl);
    let kernel = cl.kernel("kernel void k(global int *x, local int *l) { x[-1] = 3; }", "");
    assert_eq!(
        cl!(ext clSetKernelArgDevicePointerEXT_fn(kernel, 1, address)),
        CL_INVALID_ARG_INDEX
    );
    ok!(ext clSetKernelArgDevicePointerEXT_fn(kernel, 0, address + 8));
    assert_eq!(Local(4).set(kernel, 1), CL_SUCCESS);
    cl.run(kernel, &[], &[1]);
    cl.run(follower(&cl, address + 12), &[], &[1]);
    assert_eq!(cl.read::<i32>(buffer)[..5], [0, 3, 0, 7, 0]);

    let region = cl_buffer_region { origin: 128, size: 16 };
    let part = create!(clCreateSubBuffer(
        buffer,
        0,
        CL_BUFFER_CREATE_TYPE_REGION,
        (&raw const region).cast()
    ));
    assert_eq!(
        info!(u64, clGetMemObjectInfo(part.unwrap(), CL_MEM_DEVICE_ADDRESS_EXT)),
        address + 128
    );
    let plain = try_addressed(&cl, CL_FALSE.into()).unwrap();
    let status =
        cl!(clGetMemObjectInfo(plain, CL_MEM_DEVICE_ADDRESS_EXT, 0, null_mut(), null_mut()));
    assert_eq!((status, try_addressed(&cl, 2)), (CL_INVALID_OPERATION, Err(CL_INVALID_PROPERTY)));
}

#[test]
fn a_kernel_reaches_only_the_buffers_that_are_listed() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let (buffer, address) = addressed(&cl);
        let kernel = follower(&cl, address);
        assert_eq!(list(kernel, &[addressed(&cl).1]), CL_SUCCESS);
        cl.run(kernel, &[], &[1]);
        assert_eq!(cl.read::<i32>(buffer)[0], 0);
    });
    let [finding] = run.findings()[..] else { panic!("{}", run.stderr) };
    assert_eq!(finding.kind, Kind::OutOfBounds);
    assert!(finding.notes[0].message.ends_with("CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT"), "{finding}");
}

#[test]
fn overruns_and_uses_after_a_release_are_found_and_a_pending_kernel_keeps_its_buffers() {
    let run = isolated(&[("CACL_DETECT", "released")], || {
        let cl = Session::new();
        let ((buffer, address), gate) =
            (addressed(&cl), create!(clCreateUserEvent(cl.context)).unwrap());
        let kernel = cl.kernel(FILL, "");
        ok!(ext clSetKernelArgDevicePointerEXT_fn(kernel, 0, address));
        // The last of its four work-items is past the end.
        start(cl.queue, follower(&cl, address + 132), 0, &[gate]);
        ok!(clReleaseMemObject(buffer));
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        finish(&[cl.queue]);
        cl.run(kernel, &[], &[1]);
    });
    let findings = run.findings();
    assert_eq!((findings[0].kind, findings[0].count), (Kind::OutOfBounds, 1));
    assert_eq!(findings[1].message, "argument `x` was released before the kernel was enqueued");
}

#[test]
fn an_access_by_address_races_with_other_commands() {
    races(1, |cl| {
        let (other, (buffer, address)) = (queue(cl, 0), addressed(cl));
        start(other, follower(cl, address), 0, &[]);
        cl.read::<i32>(buffer);
        finish(&[other]);
    });
}

#[test]
fn it_can_be_switched_off() {
    without(&["cl_ext_buffer_device_address"], || {
        let cl = Session::new();
        assert!(extension_function("clSetKernelArgDevicePointerEXT").is_null());
        assert_eq!(try_addressed(&cl, CL_TRUE.into()), Err(CL_INVALID_OPERATION));
        assert_eq!(list(cl.kernel(FILL, ""), &[]), CL_INVALID_OPERATION);
    });
}
