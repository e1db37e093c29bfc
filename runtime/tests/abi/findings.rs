//! How findings and coverage leave the process, and the findings that the host side makes.

use crate::harness::*;
use cacl_protocol::{Kind, Record};

const OVERRUN: &str = "kernel void k(global int *out) {\n    out[get_global_id(0)] = 1;\n}";
const INCREMENT: &str = "kernel void k(global int *to, global int *from) { *to = *from + 1; }";
const ALL_BUT_LEAKS: (&str, &str) = ("CACL_DETECT", "mapped,released,uninitialised,api-error");

fn kinds(run: &Run) -> Vec<Kind> {
    run.findings().iter().map(|finding| finding.kind).collect()
}

fn messages(run: &Run) -> Vec<&str> {
    run.findings().iter().map(|finding| &*finding.message).collect()
}

fn sub_buffer(parent: cl_mem, origin: usize) -> cl_mem {
    let region = cl_buffer_region { origin, size: 4 };
    let region = (&raw const region).cast();
    create!(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, region)).unwrap()
}

#[test]
fn a_site_is_shown_once_with_its_source_and_counted() {
    let run = isolated(&[], || {
        let (cl, heard) = Session::listening();
        let (kernel, out) = (cl.kernel(OVERRUN, ""), cl.buffer(&[0; 4]));
        (0..3).for_each(|_| cl.run(kernel, &[&out], &[6]));
        let heard = heard.lock().unwrap();
        assert!(heard.len() == 1 && heard[0].contains("error[out-of-bounds]"), "{heard:?}");
    });
    assert_eq!(run.stderr.matches("error[out-of-bounds]").count(), 1, "{}", run.stderr);
    assert!(run.stderr.contains("    2 |     out[get_global_id(0)] = 1;"), "{}", run.stderr);
    assert_eq!(run.findings().iter().map(|finding| finding.count).sum::<u64>(), 6);
}

#[test]
fn an_included_file_is_quoted_from_disk() {
    let run = isolated(&[], || {
        let (cl, dir) = (Session::new(), tempfile::tempdir().unwrap());
        std::fs::write(dir.path().join("k.h"), OVERRUN.replace('\n', "\r\n")).unwrap();
        let kernel = cl.kernel("#include <k.h>", &format!("-I{}", dir.path().display()));
        cl.run(kernel, &[&cl.buffer(&[0])], &[2]);
    });
    let place = run.findings()[0].place.clone().unwrap();
    assert_eq!(place.text.as_deref(), Some("    out[get_global_id(0)] = 1;"));
}

#[test]
fn suppressions_silence_only_what_they_match() {
    let rules =
        r#"[{"kind": "out-of-bounds", "kernel": "k", "line": 2}, {"kind": "uninitialized"}]"#;
    let run = isolated(&[("CACL_SUPPRESS", rules)], || {
        let cl = Session::new();
        for source in [OVERRUN, &format!("\n{OVERRUN}")] {
            cl.run(cl.kernel(source, ""), &[&cl.buffer(&[0])], &[2]);
        }
    });
    let lines: Vec<_> = run.findings().iter().map(|it| it.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3]);
}

#[test]
fn a_failed_call_gives_its_reason() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        assert_eq!(0u8.set(Session::new().kernel(OVERRUN, ""), 0), CL_INVALID_ARG_SIZE);
    });
    let reason = "clSetKernelArg returned CL_INVALID_ARG_SIZE: argument `out` of kernel `k`: it has 8 bytes, not 1";
    assert_eq!((kinds(&run), &*run.findings()[0].message), (vec![Kind::ApiError], reason));
}

#[test]
fn calls_that_only_probe_the_device_are_not_reported() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        const NVIDIA_WARP_SIZE: cl_device_info = 0x4003;
        let (mut count, mut byte) = (0, 0u8);
        let gpus = cl!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 0, null_mut(), &mut count));
        let context =
            create!(clCreateContextFromType(null(), CL_DEVICE_TYPE_GPU, None, null_mut()));
        assert_eq!((gpus, context), (CL_DEVICE_NOT_FOUND, Err(CL_DEVICE_NOT_FOUND)));
        for name in [NVIDIA_WARP_SIZE, CL_DEVICE_NAME] {
            let status =
                cl!(clGetDeviceInfo(device(), name, 1, (&raw mut byte).cast(), null_mut()));
            assert_eq!(status, CL_INVALID_VALUE);
        }
    });
    assert!(
        matches!(messages(&run)[..], [only] if only.ends_with("with room for 1")),
        "{}",
        run.stderr
    );
}

/// The runtime's handler would make the exit status a failure, and `isolated` expects none.
fn leave_before_exit_handlers() {
    println!("CACL_TEST_ISOLATED ended");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

#[test]
fn with_fail_the_event_and_the_next_blocking_call_of_that_test_give_errors() {
    let run = isolated(&[("CACL_ON_FINDING", "fail"), ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let (kernel, out, mut event) = (cl.kernel(OVERRUN, ""), cl.buffer(&[0]), null_mut());
        assert_eq!(out.set(kernel, 0), CL_SUCCESS);
        for _ in 0..2 {
            ok!(clEnqueueNDRangeKernel(
                cl.queue,
                kernel,
                1,
                null(),
                &2,
                null(),
                0,
                null(),
                &mut event
            ));
            let (queue, other) = (cl.queue as usize, std::thread::Builder::new());
            let finish = move || cl!(clFinish(queue as _));
            let other_test =
                other.name("findings::with_fail_but_another_test".into()).spawn(finish);
            assert_eq!(other_test.unwrap().join().unwrap(), CL_SUCCESS);
            assert!(info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) < 0);
            assert_eq!(cl!(clFinish(cl.queue)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            cl.run(kernel, &[], &[1]);
        }
        leave_before_exit_handlers();
    });
    assert_eq!(kinds(&run), [Kind::OutOfBounds]);
    assert_eq!(run.findings()[0].tests, [std::thread::current().name().unwrap()]);
}

#[test]
fn a_flood_is_cut_short_on_standard_error_but_not_in_the_report() {
    let run = isolated(&[], || {
        let stores: String = (1..=60).map(|index| format!("out[{index}] = 1;\n")).collect();
        let (cl, source) =
            (Session::new(), format!("kernel void k(global int *out) {{\n{stores}}}"));
        cl.run(cl.kernel(&source, ""), &[&cl.buffer(&[0])], &[1]);
    });
    assert_eq!((run.stderr.matches("error[").count(), run.findings().len()), (50, 60));
    assert_eq!(run.stderr.matches("further ones are not printed").count(), 1);
}

#[test]
fn leaks_are_counted_at_exit() {
    let run = isolated(&[("CACL_DETECT", "leak")], || {
        let cl = Session::new();
        let buffers = [(); 3].map(|()| cl.buffer(&[0; 4]));
        assert!(!cl!(clSVMAlloc(cl.context, 0, 8, 0)).is_null());
        ok!(clReleaseMemObject(buffers[0]));
        ok!(clReleaseCommandQueue(cl.queue));
        ok!(clReleaseContext(cl.context));
    });
    let leaks: Vec<_> = run.findings().iter().map(|it| (&*it.message, it.count)).collect();
    assert_eq!(
        leaks,
        [
            ("a buffer of 16 bytes was never released", 2),
            ("an SVM allocation of 8 bytes was never released", 1)
        ]
    );
}

#[test]
fn a_kernel_may_read_what_is_mapped_for_reading_and_no_more() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let kernel = cl.kernel(INCREMENT, "");
        let [free, read, written] = [(); 3].map(|()| cl.buffer(&[0]));
        cl.map(read, CL_MAP_READ, 0, 4).unwrap();
        let mapped = cl.map(written, CL_MAP_WRITE, 0, 4).unwrap();
        cl.run(kernel, &[&free, &read], &[1]);
        cl.run(kernel, &[&read, &free], &[1]);
        cl.run(kernel, &[&free, &written], &[1]);
        assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, written, mapped)), 0);
        cl.run(kernel, &[&written, &free], &[1]);
    });
    assert_eq!(
        messages(&run),
        [
            "argument `to` was written while it is mapped for reading",
            "argument `from` is still mapped for writing"
        ]
    );
}

#[test]
fn a_map_of_the_parent_blames_only_the_sub_buffer_that_is_written() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let parent = cl.buffer(&[0; 64]);
        let [to, from] = [0, 128].map(|origin| sub_buffer(parent, origin));
        cl.map(parent, CL_MAP_READ, 0, 256).unwrap();
        cl.run(cl.kernel(INCREMENT, ""), &[&to, &from], &[1]);
    });
    assert_eq!(messages(&run), ["argument `to` was written while it is mapped for reading"]);
}

#[test]
fn a_released_argument_is_named_and_never_touched() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let (kernel, out) = (cl.kernel(OVERRUN, ""), cl.buffer(&[0]));
        assert_eq!(out.set(kernel, 0), CL_SUCCESS);
        ok!(clReleaseMemObject(out));
        cl.run(kernel, &[], &[1]);
    });
    assert_eq!(kinds(&run), [Kind::Released, Kind::OutOfBounds]);
}

#[test]
fn a_release_is_found_while_an_earlier_command_holds_the_memory() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let (kernel, to) = (cl.kernel(INCREMENT, ""), cl.buffer(&[0]));
        let from = cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
        assert_eq!(to.set(kernel, 0), CL_SUCCESS);
        ok!(clSetKernelArgSVMPointer(kernel, 1, from));
        let gate = create!(clCreateUserEvent(cl.context)).unwrap();
        ok!(clEnqueueTask(cl.queue, kernel, 1, &gate, null_mut()));
        ok!(clReleaseMemObject(to));
        cl!(clSVMFree(cl.context, from));
        assert_eq!(enqueue!(clEnqueueTask(cl.queue, kernel)), CL_SUCCESS);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        ok!(clFinish(cl.queue));
    });
    let expected = ["to", "from"]
        .map(|name| format!("argument `{name}` was released before the kernel was enqueued"));
    assert_eq!(messages(&run), expected);
}

#[test]
fn a_parent_that_its_sub_buffer_holds_is_not_released() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let parent = cl.buffer(&[4; 64]);
        let part = sub_buffer(parent, 128);
        ok!(clReleaseMemObject(parent));
        cl.run(cl.kernel(INCREMENT, ""), &[&part, &parent], &[1]);
        assert_eq!(cl.read::<i32>(part), [5]);
    });
    assert_eq!(run.stderr, "");
}

#[test]
fn transfers_carry_what_is_initialised() {
    let run = isolated(&[ALL_BUT_LEAKS], || {
        let cl = Session::new();
        let kernel = cl.kernel("kernel void k(global int *in, global int *out) {\n if (in[get_global_id(0)]) *out = 1; }", "");
        let [source, copy] = [(); 2].map(|()| cl.allocate(0, 16).unwrap());
        let zero = [0u8; 4].as_ptr().cast();
        assert_eq!(enqueue!(clEnqueueWriteBuffer(cl.queue, source, CL_TRUE, 0, 4, zero)), 0);
        assert_eq!(enqueue!(clEnqueueFillBuffer(cl.queue, source, zero, 4, 4, 4)), 0);
        let mapped = cl.map(source, CL_MAP_WRITE, 12, 4).unwrap();
        assert_eq!(enqueue!(clEnqueueUnmapMemObject(cl.queue, source, mapped)), 0);
        assert_eq!(enqueue!(clEnqueueCopyBuffer(cl.queue, source, copy, 0, 0, 16)), 0);
        cl.run(kernel, &[&copy, &cl.buffer(&[0])], &[4]);
    });
    assert_eq!(kinds(&run), [Kind::Uninitialised]);
    assert_eq!((run.findings()[0].work_item.unwrap().global[0], run.findings()[0].count), (2, 1));
}

#[test]
fn coverage_is_written_for_released_and_live_programs() {
    let run = isolated(&[("CACL_COVERAGE", "1")], || {
        let cl = Session::new();
        let kernel = cl.kernel(OVERRUN, "");
        cl.run(kernel, &[&cl.buffer(&[0; 5])], &[5]);
        ok!(clReleaseKernel(kernel));
        cl.kernel(OVERRUN, "");
    });
    let line_2 = run.records.iter().map(|record| match record {
        Record::Coverage(file) => file.lines.iter().find(|it| it.line == 2).unwrap().count,
        Record::Finding(finding) => panic!("{finding}"),
    });
    assert_eq!(line_2.collect::<Vec<_>>(), [5, 0]);
}

#[test]
fn a_running_kernel_is_named_in_a_file() {
    isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global atomic_int *go) { while (!atomic_load(go)) {} }";
        let kernel = cl.kernel(source, "-cl-std=CL3.0");
        let go =
            cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0));
        ok!(clSetKernelArgSVMPointer(kernel, 0, go));
        assert_eq!(enqueue!(clEnqueueTask(cl.queue, kernel)), CL_SUCCESS);
        let dir = std::env::var("CACL_REPORT_DIR").unwrap();
        let running = || report_files(dir.as_ref(), "running").concat();
        let seen = (0..60_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            running() == "k\n"
        });
        // SAFETY: the allocation is aligned, and everyone uses it atomically.
        unsafe { std::sync::atomic::AtomicI32::from_ptr(go.cast()) }
            .store(1, std::sync::atomic::Ordering::SeqCst);
        ok!(clFinish(cl.queue));
        assert!(seen);
        assert_eq!(running(), "\0\0");
    });
}
