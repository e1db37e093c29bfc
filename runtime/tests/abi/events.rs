//! The order of commands: queues, wait lists, user events, callbacks and profiling.

use crate::harness::*;
use std::sync::mpsc;
use std::time::Duration;

fn status(event: cl_event) -> cl_int {
    info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

fn fill(queue: cl_command_queue, buffer: cl_mem, value: i32, after: &[cl_event]) -> cl_event {
    let (mut event, list) = (null_mut(), after.first().map_or(null(), |it| it));
    ok!(clEnqueueFillBuffer(
        queue,
        buffer,
        (&raw const value).cast(),
        4,
        0,
        4,
        after.len() as u32,
        list,
        &mut event
    ));
    event
}

fn with_modes(modes: cl_command_queue_properties) -> (Session, cl_mem, cl_event) {
    let mut cl = Session::new();
    cl.queue = create!(clCreateCommandQueue(cl.context, cl.device, modes)).unwrap();
    let (buffer, gate) = (cl.buffer(&[0]), create!(clCreateUserEvent(cl.context)).unwrap());
    (cl, buffer, gate)
}

#[test]
fn an_in_order_queue_waits_behind_a_user_event() {
    let (cl, buffer, gate) = with_modes(0);
    fill(cl.queue, buffer, 1, &[gate]);
    let second = fill(cl.queue, buffer, 2, &[]);
    ok!(clFlush(cl.queue));
    assert_eq!(Session::in_context(cl.context).read::<i32>(buffer), [0]);
    assert_eq!(status(second), CL_QUEUED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(cl.read::<i32>(buffer), [2]);
}

#[test]
fn an_out_of_order_queue_overtakes_until_a_barrier() {
    let (cl, buffer, gate) = with_modes(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(cl.queue, buffer, 1, &[gate]);
    let mut marker = null_mut();
    ok!(clEnqueueMarkerWithWaitList(cl.queue, 0, null(), &mut marker));
    ok!(clWaitForEvents(1, &fill(cl.queue, buffer, 2, &[])));
    assert_eq!((cl.read::<i32>(buffer), status(marker)), (vec![2], CL_QUEUED));
    ok!(clEnqueueBarrier(cl.queue));
    let last = fill(cl.queue, buffer, 3, &[]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clWaitForEvents(1, &last));
    assert_eq!((cl.read::<i32>(buffer), status(marker)), (vec![3], CL_COMPLETE));
}

#[test]
fn a_failure_passes_down_a_long_chain_of_wait_lists() {
    let (cl, buffer, gate) = with_modes(0);
    let last = (0..20_000).fold(gate, |earlier, _| fill(cl.queue, buffer, 1, &[earlier]));
    ok!(clSetUserEventStatus(gate, -1));
    assert_eq!(cl!(clWaitForEvents(1, &last)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(status(last) < 0);
    assert_eq!(cl.read::<i32>(buffer), [0]);
}

#[test]
fn commands_run_and_call_back_without_a_flush() {
    unsafe extern "C" fn send(_: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: the test leaks a sender for this.
        unsafe { &*sender.cast::<mpsc::Sender<cl_int>>() }.send(status).unwrap();
    }
    let (cl, buffer, _) = with_modes(0);
    let (sender, receiver) = mpsc::channel::<cl_int>();
    let sender = Box::into_raw(Box::new(sender)).cast();
    for when in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
        ok!(clSetEventCallback(fill(cl.queue, buffer, 1, &[]), when, Some(send), sender));
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(when));
        // Long enough for the workers to go to sleep.
        std::thread::sleep(Duration::from_millis(30));
    }
}

#[test]
fn profiling_times_rise_and_need_a_complete_command() {
    let (cl, buffer, gate) = with_modes(CL_QUEUE_PROFILING_ENABLE);
    let event = fill(cl.queue, buffer, 1, &[gate]);
    let query = |event| {
        cl!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()))
    };
    assert_eq!([event, gate].map(query), [CL_PROFILING_INFO_NOT_AVAILABLE; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(cl.queue));
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let mut times: Vec<_> =
        names.map(|name| info!(u64, clGetEventProfilingInfo(event, name))).collect();
    let mut now = 0;
    ok!(clGetHostTimer(cl.device, &mut now));
    times.push(now);
    assert!(times[0] > 0 && times.is_sorted(), "{times:?}");
}

#[test]
fn threads_share_a_queue() {
    let cl = Session::new();
    let kernel = cl.kernel("kernel void k(global int *n) { *n += 1; }", "");
    let counter = cl.buffer(&[0]);
    assert_eq!(counter.set(kernel, 0), CL_SUCCESS);
    let (queue, kernel) = (cl.queue as usize, kernel as usize);
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                for _ in 0..500 {
                    let mut event = null_mut();
                    ok!(clEnqueueTask(queue as _, kernel as _, 0, null(), &mut event));
                    match random.u8(..6) {
                        0 => ok!(clFlush(queue as _)),
                        1 => ok!(clFinish(queue as _)),
                        2 => ok!(clWaitForEvents(1, &event)),
                        _ => {}
                    }
                    ok!(clReleaseEvent(event));
                }
            });
        }
    });
    assert_eq!(cl.read::<i32>(counter), [2000]);
}

#[test]
fn a_native_kernel_gets_its_buffers_as_pointers() {
    unsafe extern "C" fn store(block: *mut c_void) {
        // SAFETY: the block is the test's array, with a buffer of one `usize` in first place.
        unsafe { *(*block.cast::<*mut usize>()) = *block.cast::<usize>().add(1) };
    }
    let cl = Session::new();
    let buffer = cl.buffer(&[0usize]);
    let mut block = [buffer as usize, 42];
    let start = block.as_mut_ptr().cast::<c_void>();
    let mut place = start.cast_const();
    assert_eq!(
        enqueue!(clEnqueueNativeKernel(cl.queue, Some(store), start, 16, 1, &buffer, &mut place)),
        0
    );
    block.fill(0);
    assert_eq!(cl.read::<usize>(buffer), [42]);
}
