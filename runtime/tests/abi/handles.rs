//! Bad handles, reference counts and the lives of objects.

use crate::harness::*;
use std::sync::Mutex;

#[test]
fn null_released_foreign_and_wrong_type_handles_get_their_code() {
    // Other tests could use up the wait before a released handle is used again.
    isolated(&[], || {
        let cl = Session::new();
        let kernel = || cl.kernel("kernel void k() {}", "");
        let sampler = create!(clCreateSampler(cl.context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
        let context = create!(clCreateContext(null(), 1, &cl.device, None, null_mut()));
        type Call = Option<unsafe extern "C" fn(*mut c_void) -> cl_int>;
        let t = table();
        let cases: [(*mut c_void, Call, Call, cl_int); 7] = [
            (context.unwrap(), t.clRetainContext, t.clReleaseContext, CL_INVALID_CONTEXT),
            (
                Session::new().queue,
                t.clRetainCommandQueue,
                t.clReleaseCommandQueue,
                CL_INVALID_COMMAND_QUEUE,
            ),
            (cl.buffer(&[0]), t.clRetainMemObject, t.clReleaseMemObject, CL_INVALID_MEM_OBJECT),
            (sampler.unwrap(), t.clRetainSampler, t.clReleaseSampler, CL_INVALID_SAMPLER),
            (cl.source("x"), t.clRetainProgram, t.clReleaseProgram, CL_INVALID_PROGRAM),
            (kernel(), t.clRetainKernel, t.clReleaseKernel, CL_INVALID_KERNEL),
            (
                create!(clCreateUserEvent(cl.context)).unwrap(),
                t.clRetainEvent,
                t.clReleaseEvent,
                CL_INVALID_EVENT,
            ),
        ];
        for (object, retain, release, code) in cases {
            // SAFETY: the runtime never reads through a handle.
            let call = |function: Call, handle| unsafe { function.unwrap()(handle) };
            assert_eq!([retain, release, release].map(|it| call(it, object)), [0; 3]);
            let inside = cl.device.wrapping_byte_add(1);
            for bad in [object, null_mut(), cl.device, inside, 0xdead_0000_usize as _] {
                assert_eq!([retain, release].map(|it| call(it, bad)), [code; 2]);
            }
        }
    });
}

#[test]
fn a_released_handle_is_not_given_out_again_soon() {
    isolated(&[], || {
        let cl = Session::new();
        let stale = cl.buffer(&[0]);
        ok!(clReleaseMemObject(stale));
        for _ in 0..4000 {
            let buffer = cl.buffer(&[0]);
            assert_ne!(buffer, stale);
            ok!(clReleaseMemObject(buffer));
        }
    });
}

#[test]
fn an_object_lives_while_others_need_it_and_calls_back_in_reverse() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    unsafe extern "C" fn note(_: *mut c_void, number: *mut c_void) {
        CALLS.lock().unwrap().push(number as usize);
    }
    let cl = Session::new();
    let buffer = cl.buffer(&[0u8; 256]);
    let region = cl_buffer_region { origin: 128, size: 4 };
    let part = create!(clCreateSubBuffer(
        buffer,
        0,
        CL_BUFFER_CREATE_TYPE_REGION,
        (&raw const region).cast()
    ))
    .unwrap();
    ok!(clSetContextDestructorCallback(cl.context, Some(note), 10 as _));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note), 20 as _));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note), 30 as _));
    ok!(clSetMemObjectDestructorCallback(part, Some(note), 40 as _));
    ok!(clReleaseCommandQueue(cl.queue));
    ok!(clReleaseContext(cl.context));
    ok!(clReleaseMemObject(buffer));
    assert_eq!(cl!(clReleaseMemObject(buffer)), CL_INVALID_MEM_OBJECT);

    let context = info!(cl_context, clGetMemObjectInfo(part, CL_MEM_CONTEXT));
    assert_eq!(info!(cl_uint, clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES)), 1);
    assert_eq!(*CALLS.lock().unwrap(), [0; 0]);
    ok!(clReleaseMemObject(part));
    assert_eq!(*CALLS.lock().unwrap(), [40, 30, 20, 10]);
}

#[test]
fn objects_of_another_context_are_refused() {
    let (ours, theirs) = (Session::new(), Session::new());
    let buffer = theirs.buffer(&[0]);
    assert_eq!(ours.map(buffer, CL_MAP_READ, 0, 4), Err(CL_INVALID_CONTEXT));
    let kernel = ours.kernel("kernel void k(global int *p) {}", "");
    assert_eq!(buffer.set(kernel, 0), CL_INVALID_CONTEXT);
    let event = create!(clCreateUserEvent(theirs.context)).unwrap();
    assert_eq!(
        cl!(clEnqueueMarkerWithWaitList(ours.queue, 1, &event, null_mut())),
        CL_INVALID_CONTEXT
    );
    assert_eq!(
        cl!(clEnqueueMarkerWithWaitList(ours.queue, 1, &buffer, null_mut())),
        CL_INVALID_EVENT_WAIT_LIST
    );
}
