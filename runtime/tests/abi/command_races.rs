//! `command-race`: each bug beside the twins that order it.

use crate::harness::*;
use cacl_protocol::Kind;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

pub const FILL: &str = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }";
const COUNT: &str = "kernel void k(global int *x) { atomic_inc(x); }";
pub const OUT_OF_ORDER: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// Checks how many races a program has.
pub fn races(expected: usize, body: impl FnOnce(&Session)) -> Run {
    let run = isolated(&[("CACL_DETECT", "command-race")], || body(&Session::new()));
    assert!(run.findings().iter().all(|it| it.kind == Kind::CommandRace), "{}", run.stderr);
    assert_eq!(run.stderr.matches("error[command-race]").count(), expected, "{}", run.stderr);
    run
}

pub fn queue(cl: &Session, modes: u64) -> cl_command_queue {
    create!(clCreateCommandQueue(cl.context, cl.device, modes)).unwrap()
}

pub fn kernel_on(cl: &Session, source: &str, buffer: cl_mem) -> cl_kernel {
    let kernel = cl.kernel(source, "");
    assert_eq!(buffer.set(kernel, 0), CL_SUCCESS);
    kernel
}

/// Enqueues four work-items from `first`.
pub fn start(
    queue: cl_command_queue,
    kernel: cl_kernel,
    first: usize,
    after: &[cl_event],
) -> cl_event {
    let (mut event, count) = (null_mut(), after.len() as u32);
    let after = if after.is_empty() { null() } else { after.as_ptr() };
    ok!(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &4, null(), count, after, &mut event));
    event
}

pub fn finish(queues: &[cl_command_queue]) {
    queues.iter().for_each(|&queue| ok!(clFinish(queue)));
}

#[test]
fn two_queues_race_on_the_bytes_that_they_share_whichever_runs_first() {
    let run = races(2, |cl| {
        let other = queue(cl, 0);
        let kernel = kernel_on(cl, FILL, cl.buffer(&[0; 8]));
        start(cl.queue, kernel, 0, &[]);
        start(other, kernel, 3, &[]);
        finish(&[cl.queue, other]);
        // The gate lets the later command run first.
        let gate = create!(clCreateUserEvent(cl.context)).unwrap();
        let buffer = cl.buffer(&[0; 8]);
        let kernel = kernel_on(cl, FILL, buffer);
        start(other, kernel, 0, &[gate]);
        assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 16, 4)), 0);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        finish(&[cl.queue, other]);
    });
    let [first, second] = run.findings()[..] else { panic!("{}", run.stderr) };
    assert_eq!((first.offset, first.size), (Some(12), Some(4)));
    let words = "read by clEnqueueCopyBuffer races with an earlier write by kernel `k`";
    assert!(second.message.starts_with(words), "{second}");
    // Both call sites, each as its line in `start` and the line that called that.
    let [later, earlier] = [&first.place, &first.notes[0].place].map(|it| it.clone().unwrap());
    assert!(later.callers[0].text.as_ref().unwrap().contains("start(other"), "{first}");
    assert_eq!(later.callers[0].line, earlier.callers[0].line + 1, "{first}");
}

#[test]
fn a_large_kernel_races_with_a_command_of_a_queue_that_is_made_after_it_has_run() {
    races(1, |cl| {
        let (buffer, items) = (cl.buffer(&[0; 8192]), 8192);
        let kernel = kernel_on(cl, FILL, buffer);
        (0..100).for_each(|_| cl.run(kernel, &[], &[items]));
        assert_eq!(
            enqueue!(clEnqueueNDRangeKernel(cl.queue, kernel, 1, null(), &items, null())),
            0
        );
        // Long enough for the kernel to run unseen. The finding is the same if it has not.
        std::thread::sleep(std::time::Duration::from_millis(100));
        Session { queue: queue(cl, 0), ..*cl }.read::<i32>(buffer);
        finish(&[cl.queue]);
    });
}

#[test]
fn disjoint_bytes_reads_and_atomics_do_not_race() {
    races(0, |cl| {
        let other = queue(cl, 0);
        let (halves, counter) = (cl.buffer(&[0; 8]), cl.buffer(&[0]));
        let (fill, count) = (kernel_on(cl, FILL, halves), kernel_on(cl, COUNT, counter));
        let (source, targets) = (cl.buffer(&[0]), cl.buffer(&[0; 8]));
        for (queue, first) in [(cl.queue, 0), (other, 4)] {
            start(queue, fill, first, &[]);
            start(queue, count, 0, &[]);
            assert_eq!(enqueue!(clEnqueueCopyBuffer(queue, source, targets, 0, first, 4)), 0);
        }
        finish(&[cl.queue, other]);
        assert_eq!(cl.read::<i32>(counter), [8]);
    });
}

#[test]
fn a_read_races_with_an_atomic_in_an_out_of_order_queue() {
    races(1, |cl| {
        let (other, counter) = (queue(cl, OUT_OF_ORDER), cl.buffer(&[0]));
        start(other, kernel_on(cl, COUNT, counter), 0, &[]);
        Session { queue: other, ..*cl }.read::<i32>(counter);
        finish(&[other]);
    });
}

#[test]
fn an_atomic_load_races_with_a_write_and_not_with_a_read() {
    let source = "kernel void k(global atomic_int *x) { if (atomic_load(x) == 7) printf(\"7\"); }";
    races(1, |cl| {
        let (other, flag) = (queue(cl, OUT_OF_ORDER), cl.buffer(&[0; 2]));
        let kernel = cl.kernel(source, "-cl-std=CL3.0");
        assert_eq!(flag.set(kernel, 0), CL_SUCCESS);
        start(other, kernel, 0, &[]);
        assert_eq!(enqueue!(clEnqueueCopyBuffer(other, flag, flag, 0, 4, 4)), 0);
        finish(&[other]);
        start(other, kernel, 0, &[]);
        assert_eq!(enqueue!(clEnqueueCopyBuffer(other, flag, flag, 4, 0, 4)), 0);
        finish(&[other]);
    });
}

#[test]
fn each_way_to_order_two_commands_is_clean() {
    extern "C" fn raise(_: cl_event, _: cl_int, flag: *mut c_void) {
        // SAFETY: the flag is a static.
        unsafe { &*flag.cast::<AtomicI32>() }.store(1, SeqCst);
    }
    static FLAG: AtomicI32 = AtomicI32::new(0);
    races(0, |cl| {
        let (a, b, free) = (cl.queue, queue(cl, 0), queue(cl, OUT_OF_ORDER));
        let k = kernel_on(cl, FILL, cl.buffer(&[0; 4]));
        // `between` gets the first command's event, and gives the second's wait list.
        let pair = |first, second, between: &dyn Fn(cl_event) -> Option<cl_event>| {
            start(second, k, 0, between(start(first, k, 0, &[])).as_slice());
            finish(&[a, b, free]);
        };
        let on_host = |wait: &dyn Fn(cl_event)| {
            pair(a, b, &|event| {
                wait(event);
                None
            })
        };
        pair(a, a, &|_| None);
        pair(a, b, &Some);
        pair(free, free, &Some);
        pair(free, b, &|_| {
            let mut marker = null_mut();
            ok!(clEnqueueMarkerWithWaitList(free, 0, null(), &mut marker));
            Some(marker)
        });
        pair(free, free, &|_| {
            ok!(clEnqueueBarrier(free));
            None
        });
        on_host(&|event| ok!(clEnqueueBarrierWithWaitList(b, 1, &event, null_mut())));
        on_host(&|_| finish(&[a]));
        on_host(&|event| ok!(clWaitForEvents(1, &event)));
        on_host(&|_| drop(cl.read::<i32>(cl.buffer(&[0]))));
        on_host(&|event| {
            while info!(i32, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) != 0 {}
        });
        on_host(&|event| {
            ok!(clSetEventCallback(event, CL_COMPLETE, Some(raise), FLAG.as_ptr().cast()));
            while FLAG.load(SeqCst) == 0 {}
        });
        on_host(&|event| {
            let event = event as usize;
            let wait = move || ok!(clWaitForEvents(1, &(event as cl_event)));
            std::thread::spawn(wait).join().unwrap();
        });
        let gate = create!(clCreateUserEvent(cl.context)).unwrap();
        start(b, k, 0, &[gate]);
        ok!(clWaitForEvents(1, &start(a, k, 0, &[])));
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        finish(&[b]);
    });
}

#[test]
fn a_marker_does_not_hold_back_later_commands_and_a_map_must_be_ended_in_time() {
    races(2, |cl| {
        let (free, buffer) = (queue(cl, OUT_OF_ORDER), cl.buffer(&[0; 4]));
        let kernel = kernel_on(cl, FILL, buffer);
        start(free, kernel, 0, &[]);
        assert_eq!(enqueue!(clEnqueueMarkerWithWaitList(free)), 0);
        start(free, kernel, 0, &[]);
        finish(&[free]);
        for waits in [true, false] {
            let (map, mut unmapped) = (cl.map(buffer, CL_MAP_READ, 0, 4).unwrap(), null_mut());
            ok!(clEnqueueUnmapMemObject(cl.queue, buffer, map, 0, null(), &mut unmapped));
            start(free, kernel, 0, waits.then_some(unmapped).as_slice());
            finish(&[free, cl.queue]);
        }
    });
}

#[test]
fn thousands_of_unordered_commands_on_their_own_bytes_are_clean() {
    races(0, |cl| {
        let (free, buffer) = (queue(cl, OUT_OF_ORDER), cl.buffer(&[0u8; 2000]));
        for round in [1u8, 2] {
            for at in 0..2000 {
                let value = (&raw const round).cast();
                assert_eq!(enqueue!(clEnqueueFillBuffer(free, buffer, value, 1, at, 1)), 0);
            }
            ok!(clEnqueueBarrier(free));
        }
        finish(&[free]);
        assert_eq!(cl.read::<u8>(buffer), [2; 2000]);
    });
}

#[test]
fn the_host_must_wait_before_it_changes_the_source_of_a_write() {
    let run = races(1, |cl| {
        let (buffer, cell) = (cl.buffer(&[0]), AtomicI32::new(1));
        let host = cell.as_ptr().cast();
        assert_eq!(enqueue!(clEnqueueWriteBuffer(cl.queue, buffer, 0, 0, 4, host)), 0);
        finish(&[cl.queue]);
        cell.store(2, SeqCst);
        assert_eq!(enqueue!(clEnqueueWriteBuffer(cl.queue, buffer, 0, 0, 4, host)), 0);
        cell.store(3, SeqCst);
        finish(&[cl.queue]);
    });
    assert!(run.stderr.contains("the host changed memory that clEnqueueWriteBuffer uses"));
}

#[test]
fn a_transfer_may_get_its_source_from_an_earlier_read_or_before_its_gate_opens() {
    races(0, |cl| {
        let (from, to, cell) = (cl.buffer(&[5]), cl.buffer(&[0]), AtomicI32::new(1));
        let (host, gate) = (cell.as_ptr().cast(), create!(clCreateUserEvent(cl.context)).unwrap());
        ok!(clEnqueueWriteBuffer(cl.queue, to, 0, 0, 4, host, 1, &gate, null_mut()));
        cell.store(2, SeqCst);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(enqueue!(clEnqueueReadBuffer(cl.queue, from, 0, 0, 4, host)), 0);
        assert_eq!(enqueue!(clEnqueueWriteBuffer(cl.queue, to, 0, 0, 4, host)), 0);
        assert_eq!(cl.read::<i32>(to), [5]);
    });
}

/// A kernel on eight ints of fine-grained SVM, and those ints.
fn shared(cl: &Session, flags: u64, source: &str) -> (cl_kernel, &'static [AtomicI32; 8]) {
    let svm = cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | flags, 32, 0));
    let kernel = cl.kernel(source, "-cl-std=CL3.0");
    ok!(clSetKernelArgSVMPointer(kernel, 0, svm));
    // SAFETY: the allocation has this size, and is never freed.
    (kernel, unsafe { &*svm.cast() })
}

/// The host changes one int while a kernel that reads the first is pending, and the first after it.
fn change_svm(cl: &Session, index: usize) {
    let source = "kernel void k(global int *x) { if (!get_global_id(0)) x[1] = x[0]; }";
    let (kernel, ints) = shared(cl, 0, source);
    start(cl.queue, kernel, 0, &[]);
    ints[index].store(1, SeqCst);
    finish(&[cl.queue]);
    ints[0].store(2, SeqCst);
    finish(&[cl.queue]);
}

#[test]
fn the_host_must_not_change_svm_that_a_pending_kernel_reads() {
    let run = races(1, |cl| change_svm(cl, 0));
    assert!(run.stderr.contains("the host changed memory that kernel `k` uses"));
}

#[test]
fn the_host_may_change_svm_that_a_pending_kernel_does_not_use() {
    races(0, |cl| change_svm(cl, 5));
}

#[test]
fn a_host_that_polls_an_svm_atomic_has_waited() {
    races(0, |cl| {
        let source = "kernel void k(global int *x) {
            if (get_global_id(0)) return;
            x[1] = 7;
            atomic_store((global atomic_int *)x, 1);
        }";
        let (other, (kernel, ints)) = (queue(cl, 0), shared(cl, CL_MEM_SVM_ATOMICS, source));
        start(cl.queue, kernel, 0, &[]);
        while ints[0].load(SeqCst) == 0 {}
        let (to, from) = (ints[2].as_ptr().cast(), ints[1].as_ptr().cast());
        assert_eq!(enqueue!(clEnqueueSVMMemcpy(other, CL_TRUE, to, from, 4)), 0);
        ints[1].store(0, SeqCst);
        finish(&[cl.queue]);
        assert_eq!(ints[2].load(SeqCst), 7);
    });
}

fn start_map(queue: cl_command_queue, buffer: cl_mem) -> *mut c_void {
    create!(clEnqueueMapBuffer(queue, buffer, 0, CL_MAP_WRITE, 0, 4, 0, null(), null_mut()))
        .unwrap()
}

/// The host writes the target of a non-blocking read, and through a non-blocking map.
fn write_to_read_and_map(cl: &Session, waits: bool) {
    // This kernel holds the queue back, so that the writes do not fall within the commands' runs.
    let source = "kernel void k(global atomic_int *x) { while (!atomic_load(x)) {} }";
    let (hold, flags) = shared(cl, CL_MEM_SVM_ATOMICS, source);
    let (queue, [read, mapped], cell) =
        (cl.queue, [5, 6].map(|it| cl.buffer(&[it])), AtomicI32::new(1));
    start(queue, hold, 0, &[]);
    assert_eq!(enqueue!(clEnqueueReadBuffer(queue, read, 0, 0, 4, cell.as_ptr().cast())), 0);
    let map = start_map(queue, mapped);
    let release = || {
        flags[0].store(1, SeqCst);
        finish(&[queue]);
    };
    waits.then(release);
    cell.store(2, SeqCst);
    // SAFETY: the map is the buffer's own memory, and no command is using it now.
    unsafe { *map.cast() = 2 };
    release();
}

#[test]
fn the_host_must_not_write_what_it_is_still_reading_or_mapping() {
    let run = races(2, |cl| write_to_read_and_map(cl, false));
    assert!(run.stderr.contains("that clEnqueueReadBuffer uses"), "{}", run.stderr);
    assert!(run.stderr.contains("that clEnqueueMapBuffer uses"), "{}", run.stderr);
}

#[test]
fn the_host_may_write_both_once_it_has_waited() {
    races(0, |cl| write_to_read_and_map(cl, true));
}

#[test]
fn a_write_through_a_map_that_is_unmapped_without_a_wait_is_found_whenever_the_map_runs() {
    races(1, |cl| {
        let buffer = cl.buffer(&[5]);
        let map = start_map(cl.queue, buffer);
        // Long enough for the map to run unseen. The finding is the same if it has not.
        std::thread::sleep(std::time::Duration::from_millis(50));
        // SAFETY: the map is the buffer's own memory, and no command writes it.
        unsafe { *map.cast() = 2 };
        assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, map)), 0);
        finish(&[cl.queue]);
    });
}
