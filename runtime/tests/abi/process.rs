//! The runtime within its process: `fork`, exit, memory, output and the floating-point state.

use crate::harness::*;
use std::process::Command;

fn squares_are_right() -> bool {
    let cl = Session::new();
    let kernel =
        cl.kernel("kernel void k(global uint *p) { uint i = get_global_id(0); p[i] = i * i; }", "");
    let (out, size) = (cl.buffer(&[0u32; 1 << 16]), 1 << 16);
    assert_eq!(out.set(kernel, 0), CL_SUCCESS);
    let mut event = null_mut();
    ok!(clEnqueueNDRangeKernel(cl.queue, kernel, 1, null(), &size, null(), 0, null(), &mut event));
    // Polling needs a worker thread, where a wait would run the kernel on this one.
    while info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) > 0 {
        std::thread::yield_now();
    }
    (0..).zip(cl.read::<u32>(out)).all(|(index, value)| value == index * index)
}

fn assert_in_child(holds: impl FnOnce() -> bool + std::panic::UnwindSafe) {
    let mut status = -1;
    // SAFETY: the child ends without returning, and the alarm ends one that hangs.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(60);
                libc::_exit(i32::from(!std::panic::catch_unwind(holds).unwrap_or(false)));
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
}

#[test]
fn the_child_of_a_fork_runs_kernels_whatever_the_parent_was_doing() {
    isolated(&[("CACL_THREADS", "2")], || {
        assert!(squares_are_right());
        std::thread::spawn(|| {
            let cl = Session::new();
            let kernel =
                cl.kernel("kernel void k(global int *p) { p[get_global_id(0)] += 1; }", "");
            loop {
                let buffer = cl.buffer(&[0; 1 << 16]);
                cl.run(kernel, &[&buffer], &[1 << 16]);
                ok!(clReleaseMemObject(buffer));
            }
        });
        for _ in 0..20 {
            assert_in_child(squares_are_right);
        }
    });
}

#[test]
fn a_command_that_is_pending_at_a_fork_fails_in_the_child_and_blocks_nothing() {
    isolated(&[], || {
        let cl = Session::new();
        let (buffer, gate) = (cl.buffer(&[1]), create!(clCreateUserEvent(cl.context)).unwrap());
        let (two, mut fill) = (2i32, null_mut());
        let two = (&raw const two).cast();
        ok!(clEnqueueFillBuffer(cl.queue, buffer, two, 4, 0, 4, 1, &gate, &mut fill));
        assert_in_child(|| {
            ok!(clFinish(cl.queue));
            assert_eq!(
                cl!(clWaitForEvents(1, &fill)),
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            );
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            cl.read::<i32>(buffer) == [1]
        });
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(cl.read::<i32>(buffer), [2]);
    });
}

/// Registers its clean-up before OpenCL's first call, as a C++ global does.
const LATE_CLEAN_UP: &str = r#"
    #define CL_TARGET_OPENCL_VERSION 300
    #include <CL/cl.h>
    #include <fenv.h>
    #include <stdio.h>
    #include <stdlib.h>
    static cl_context context;
    static cl_command_queue queue;
    static cl_program program;
    static void clean_up(void) {
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        float one = 1;
        clSetKernelArg(kernel, 0, sizeof one, &one);
        fesetround(FE_DOWNWARD);
        printf("before\n");
        int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
        status |= clFinish(queue);
        status |= clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseContext(context);
        printf("status %d, rounding kept %d\n", status, fegetround() == FE_DOWNWARD);
    }
    int main(void) {
        atexit(clean_up);
        const char *source = "kernel void k(float x) { printf(\"%x\\n\", as_int(x / 3)); }";
        cl_device_id device;
        clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        return clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    }
"#;

#[test]
fn calls_work_in_global_destructors_which_come_before_the_leak_report() {
    let dir = tempfile::tempdir().unwrap();
    let (source, program) = (dir.path().join("host.c"), dir.path().join("host"));
    std::fs::write(&source, LATE_CLEAN_UP).unwrap();
    for library in ["so", "a"].map(library_path) {
        Run::of(
            Command::new("cc")
                .args([&source, &library])
                .args(["-lm", "-lpthread", "-ldl", "-Wl,-S", "-o"])
                .arg(&program),
        );
        let run = Run::of(
            Command::new(&program).env("CACL_DETECT", "all").env("XDG_CACHE_HOME", dir.path()),
        );
        // A third rounds up to nearest, and would end in `aa` in the host's mode.
        assert_eq!(run.stdout, "before\n3eaaaaab\nstatus 0, rounding kept 1\n");
        assert_eq!(run.stderr, "cacl: warning[leak]: a command queue was never released\n");
    }
}

/// From `/proc/self/statm`, in bytes: the address space, then what is resident.
fn memory_in_use() -> [u64; 2] {
    let text = std::fs::read_to_string("/proc/self/statm").unwrap();
    let mut pages = text.split(' ').map(|field| field.parse::<u64>().unwrap());
    [(); 2].map(|()| pages.next().unwrap() * 4096)
}

#[test]
fn a_hundred_thousand_cycles_leave_memory_flat() {
    isolated(&[], || {
        let mut cl = Session::new();
        let program = cl.source("kernel void k(global int *p) { *p = 1; }");
        assert_eq!(cl.build(program, ""), CL_SUCCESS);
        let mut cycles = |count| {
            for _ in 0..count {
                cl.queue = create!(clCreateCommandQueue(cl.context, cl.device, 0)).unwrap();
                let (kernel, buffer) =
                    (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), cl.buffer(&[0]));
                let unset = create!(clCreateUserEvent(cl.context)).unwrap();
                cl.run(kernel, &[&buffer], &[1]);
                ok!(clReleaseEvent(unset));
                ok!(clReleaseKernel(kernel));
                ok!(clReleaseMemObject(buffer));
                ok!(clReleaseCommandQueue(cl.queue));
            }
            memory_in_use()[1]
        };
        let (warm, after) = (cycles(5000), cycles(100_000));
        assert!(after < warm + (1 << 20), "from {warm} to {after} bytes");
    });
}

#[test]
fn memory_that_the_system_refuses_is_an_error() {
    isolated(&[("CACL_DEVICE", r#"{"global-memory": 8000000000}"#)], || {
        let cl = Session::new();
        let room = memory_in_use()[0] + (500 << 20);
        let limit = libc::rlimit { rlim_cur: room, rlim_max: room };
        // SAFETY: the pointer is to a whole `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        assert_eq!(cl.allocate(0, 1 << 30), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        assert!(cl!(clSVMAlloc(cl.context, 0, 1 << 30, 0)).is_null());
        assert_eq!(cl.read::<i32>(cl.buffer(&[5])), [5]);
    });
}
