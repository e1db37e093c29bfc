//! A host that reads the result of a non-blocking read or map before it has waited.

use crate::command_races::{FILL, finish, kernel_on, queue, races, start};
use crate::harness::*;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const POISON: i32 = 0xcdcd_cdcd_u32 as i32;

/// Long enough for the commands to run unseen. Every outcome is the same if they have not.
fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

fn cell(value: i32) -> &'static AtomicI32 {
    Box::leak(Box::new(AtomicI32::new(value)))
}

fn start_read(queue: cl_command_queue, buffer: cl_mem, into: &AtomicI32) -> cl_event {
    let mut event = null_mut();
    ok!(clEnqueueReadBuffer(queue, buffer, 0, 0, 4, into.as_ptr().cast(), 0, null(), &mut event));
    event
}

fn start_write(queue: cl_command_queue, buffer: cl_mem, from: *const AtomicI32) {
    assert_eq!(enqueue!(clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, from.cast())), 0);
}

/// The pointer stays valid until the unmap.
fn start_map(
    cl: &Session,
    buffer: cl_mem,
    flags: cl_map_flags,
    offset: usize,
) -> &'static AtomicI32 {
    let map =
        create!(clEnqueueMapBuffer(cl.queue, buffer, 0, flags, offset, 4, 0, null(), null_mut()));
    // SAFETY: a map of four bytes is readable and writable.
    unsafe { AtomicI32::from_ptr(map.unwrap().cast()) }
}

fn unmap(cl: &Session, buffer: cl_mem, map: &AtomicI32) {
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, map.as_ptr().cast())), 0);
}

#[test]
fn a_read_gives_poison_until_the_host_waits_and_is_a_finding_if_it_never_does() {
    let run = races(1, |cl| {
        let (buffer, result) = (cl.buffer(&[5]), cell(5));
        for waits in [true, false] {
            start_read(cl.queue, buffer, result);
            assert_eq!(result.load(SeqCst), POISON);
            ok!(clFlush(cl.queue));
            pause();
            assert_eq!(result.load(SeqCst), POISON);
            if waits {
                finish(&[cl.queue]);
                assert_eq!(result.load(SeqCst), 5);
            }
        }
        ok!(clReleaseMemObject(buffer));
        ok!(clReleaseCommandQueue(cl.queue));
        ok!(clReleaseContext(cl.context));
    });
    let [finding] = run.findings()[..] else { panic!("{}", run.stderr) };
    assert!(finding.message.starts_with("the host never waited for clEnqueueReadBuffer"));
    let caller = &finding.place.as_ref().unwrap().callers[0];
    assert!(caller.text.as_ref().unwrap().contains("start_read("), "{finding}");
}

#[test]
fn each_way_to_wait_delivers_the_data() {
    extern "C" fn after_event(_: cl_event, _: cl_int, flag: *mut c_void) {
        raise(null_mut(), flag);
    }
    extern "C" fn raise(_: *mut c_void, flag: *mut c_void) {
        // SAFETY: the flag is never freed.
        unsafe { AtomicI32::from_ptr(flag.cast()) }.store(1, SeqCst);
    }
    let await_flag = |register: &dyn Fn(*mut c_void)| {
        let flag = cell(0);
        register(flag.as_ptr().cast());
        while flag.load(SeqCst) == 0 {}
    };
    races(0, |_| {
        let with = |wait: &dyn Fn(&Session, cl_mem, cl_event)| {
            let (cl, result) = (Session::new(), cell(0));
            let buffer = cl.buffer(&[5]);
            wait(&cl, buffer, start_read(cl.queue, buffer, result));
            assert_eq!(result.load(SeqCst), 5);
        };
        with(&|cl, _, _| finish(&[cl.queue]));
        with(&|_, _, event| ok!(clWaitForEvents(1, &event)));
        with(&|cl, buffer, _| drop(cl.read::<i32>(buffer)));
        with(&|_, _, event| {
            while info!(i32, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) != 0 {}
        });
        with(&|cl, _, event| {
            let other = queue(cl, 0);
            ok!(clEnqueueBarrierWithWaitList(other, 1, &event, null_mut()));
            finish(&[other]);
        });
        with(&|_, _, event| {
            await_flag(&|flag| ok!(clSetEventCallback(event, CL_COMPLETE, Some(after_event), flag)))
        });
        with(&|_, buffer, _| {
            await_flag(&|flag| {
                ok!(clSetMemObjectDestructorCallback(buffer, Some(raise), flag));
                ok!(clReleaseMemObject(buffer));
            })
        });
        with(&|cl, buffer, event| {
            await_flag(&|flag| {
                ok!(clSetContextDestructorCallback(cl.context, Some(raise), flag));
                ok!(clReleaseEvent(event));
                ok!(clReleaseMemObject(buffer));
                ok!(clReleaseCommandQueue(cl.queue));
                ok!(clReleaseContext(cl.context));
            })
        });
    });
}

#[test]
fn commands_before_and_after_a_read_see_the_right_bytes_in_its_destination() {
    races(0, |cl| {
        let [first, second, third] = [0, 7, 0].map(|it| cl.buffer(&[it]));
        let host = cell(3);
        start_write(cl.queue, first, host);
        start_read(cl.queue, second, host);
        pause();
        start_write(cl.queue, third, host);
        assert_eq!([first, third].map(|it| cl.read::<i32>(it)[0]), [3, 7]);

        // The destination is the memory of another buffer, and then of the buffer itself.
        let lent =
            create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 4, host.as_ptr().cast()));
        assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue, lent.unwrap(), first, 0, 0, 4)), 0);
        start_read(cl.queue, cl.buffer(&[9]), host);
        start_read(cl.queue, lent.unwrap(), host);
        assert_eq!((cl.read::<i32>(first)[0], host.load(SeqCst)), (7, 9));

        // The host may use the destination until it opens the gate.
        let gate = create!(clCreateUserEvent(cl.context)).unwrap();
        ok!(clEnqueueBarrierWithWaitList(cl.queue, 1, &gate, null_mut()));
        start_read(cl.queue, second, host);
        assert_eq!(host.load(SeqCst), 9);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        pause();
        assert_eq!(host.load(SeqCst), 9);
        finish(&[cl.queue]);
        assert_eq!(host.load(SeqCst), 7);
    });
}

#[test]
fn large_reads_rectangles_and_thousands_of_reads_arrive_whole() {
    races(0, |cl| {
        let numbers = Vec::from_iter(0..600_000);
        let (buffer, mut copy) = (cl.buffer(&numbers), vec![-1; numbers.len()]);
        let host = copy.as_mut_ptr();
        let read = |first: usize, count: usize| {
            let into = host.wrapping_add(first).cast();
            assert_eq!(
                enqueue!(clEnqueueReadBuffer(cl.queue, buffer, 0, 4 * first, 4 * count, into)),
                0
            );
        };
        read(2000, numbers.len() - 2000);
        (0..2000).for_each(|index| read(index, 1));
        finish(&[cl.queue]);
        assert!(copy == numbers);

        // Every second number of the first 10,000, into the same places.
        copy.fill(-1);
        let (zero, size) = ([0; 3], [4, 5000, 1]);
        let (zero, size, host) = (zero.as_ptr(), size.as_ptr(), copy.as_mut_ptr().cast());
        assert_eq!(
            enqueue!(clEnqueueReadBufferRect(
                cl.queue, buffer, 0, zero, zero, size, 8, 0, 8, 0, host
            )),
            0
        );
        finish(&[cl.queue]);
        assert!((0..10_000).all(|at| copy[at as usize] == if at % 2 == 0 { at } else { -1 }));
    });
}

#[test]
fn a_look_at_a_map_before_the_wait_is_a_finding() {
    let run = races(2, |cl| {
        let buffer = cl.buffer(&[5]);
        let map = start_map(cl, buffer, CL_MAP_READ, 0);
        pause();
        assert_eq!(map.load(SeqCst), 0);
        finish(&[cl.queue]);
        assert_eq!(map.load(SeqCst), 5);
        // This one is never waited for.
        assert_eq!(start_map(cl, buffer, CL_MAP_READ, 0).load(SeqCst), 0);
    });
    let words = "the host touched memory that clEnqueueMapBuffer uses";
    assert!(run.findings().iter().all(|it| it.message.starts_with(words)), "{}", run.stderr);
}

#[test]
fn a_non_blocking_map_that_is_waited_for_or_left_to_commands_is_clean() {
    races(0, |cl| {
        let (buffer, other) = (cl.buffer(&[0; 4]), cl.buffer(&[8]));
        start(cl.queue, kernel_on(cl, FILL, buffer), 0, &[]);
        let map = start_map(cl, buffer, CL_MAP_READ | CL_MAP_WRITE, 4);
        finish(&[cl.queue]);
        assert_eq!(map.swap(2, SeqCst), 1);
        unmap(cl, buffer, map);
        unmap(cl, buffer, start_map(cl, buffer, CL_MAP_WRITE, 0));

        let [source, target] =
            [(CL_MAP_READ, 4), (CL_MAP_WRITE, 8)].map(|it| start_map(cl, buffer, it.0, it.1));
        start_read(cl.queue, other, target);
        start_write(cl.queue, other, source);
        [source, target].iter().for_each(|map| unmap(cl, buffer, map));
        assert_eq!((cl.read::<i32>(buffer), cl.read::<i32>(other)), (vec![1, 2, 8, 1], vec![2]));
        start_map(cl, buffer, CL_MAP_READ, 0);
    });
}

#[test]
fn a_write_to_a_non_blocking_map_for_reading_is_still_found() {
    let run = isolated(&[("CACL_DETECT", "command-race,mapped")], || {
        let cl = Session::new();
        let buffer = cl.buffer(&[5]);
        let map = start_map(&cl, buffer, CL_MAP_READ, 0);
        finish(&[cl.queue]);
        map.store(6, SeqCst);
        unmap(&cl, buffer, map);
        finish(&[cl.queue]);
    });
    let messages: Vec<_> = run.findings().iter().map(|it| &*it.message).collect();
    assert_eq!(
        messages,
        ["the host wrote to a region of 4 bytes that was mapped only for reading"]
    );
}
