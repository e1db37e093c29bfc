//! Intel's unified shared memory, and the findings that it shares with SVM.

use crate::command_races::{FILL, finish, queue, races, start};
use crate::harness::*;
use cacl_protocol::Kind;

type Pointer = *mut c_void;

const FOLLOW: &str = "kernel void k(global ulong *p) { *(global int *)*p = 7; }";

fn on_device(cl: &Session, size: usize) -> Pointer {
    create!(ext clDeviceMemAllocINTEL_fn(cl.context, cl.device, null(), size, 0)).unwrap()
}

fn shared(cl: &Session, size: usize) -> Pointer {
    create!(ext clSharedMemAllocINTEL_fn(cl.context, null_mut(), null(), size, 0)).unwrap()
}

fn free(cl: &Session, pointer: Pointer) -> cl_int {
    cl!(ext clMemFreeINTEL_fn(cl.context, pointer))
}

fn kernel_at(cl: &Session, source: &str, pointer: Pointer) -> cl_kernel {
    let kernel = cl.kernel(source, "");
    ok!(ext clSetKernelArgMemPointerINTEL_fn(kernel, 0, pointer));
    kernel
}

fn copy(cl: &Session, to: Pointer, from: *const c_void, size: usize) -> cl_int {
    enqueue!(ext clEnqueueMemcpyINTEL_fn(cl.queue, CL_TRUE, to, from, size))
}

fn read<const N: usize>(cl: &Session, pointer: Pointer) -> [i32; N] {
    let mut ints = [0; N];
    assert_eq!(copy(cl, ints.as_mut_ptr().cast(), pointer, 4 * N), CL_SUCCESS);
    ints
}

/// An allocation that holds a pointer.
fn holding(cl: &Session, pointer: Pointer) -> Pointer {
    let holder = on_device(cl, 8);
    assert_eq!(copy(cl, holder, (&raw const pointer).cast(), 8), CL_SUCCESS);
    holder
}

#[test]
fn each_type_of_allocation_can_be_filled_copied_and_used_by_kernels() {
    let cl = Session::new();
    let host = create!(ext clHostMemAllocINTEL_fn(cl.context, null(), 24, 128)).unwrap();
    let types = [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];
    for (memory, kind) in [host, on_device(&cl, 24), shared(&cl, 24)].into_iter().zip(types) {
        let (nine, last) = (9, memory.wrapping_add(20));
        let fill = |size| enqueue!(ext clEnqueueMemFillINTEL_fn(cl.queue, memory, (&raw const nine).cast(), 4, size));
        assert_eq!([28, 22, 24].map(fill), [CL_INVALID_VALUE, CL_INVALID_VALUE, CL_SUCCESS]);
        assert_eq!(enqueue!(ext clEnqueueMemsetINTEL_fn(cl.queue, memory, 0xff, 4)), 0);
        assert_eq!(enqueue!(ext clEnqueueMigrateMemINTEL_fn(cl.queue, memory, 24, 0)), 0);
        assert_eq!(enqueue!(ext clEnqueueMemAdviseINTEL_fn(cl.queue, memory, 24, 0)), 0);
        cl.run(kernel_at(&cl, FILL, memory.wrapping_add(8)), &[], &[2]);
        cl.run(kernel_at(&cl, FOLLOW, holding(&cl, last)), &[], &[1]);
        assert_eq!(read(&cl, memory), [-1, 9, 1, 1, 9, 7]);
        assert_eq!(copy(&cl, memory, last, 8), CL_INVALID_VALUE);
        assert_eq!(copy(&cl, memory, memory.wrapping_add(4), 8), CL_MEM_COPY_OVERLAP);

        let kind_at =
            |at| info!(u32, ext clGetMemAllocInfoINTEL_fn(cl.context, at, CL_MEM_ALLOC_TYPE_INTEL));
        assert_eq!(
            [last, last.wrapping_add(4)].map(|it| kind_at(it)),
            [kind, CL_MEM_TYPE_UNKNOWN_INTEL]
        );
        let names =
            [CL_MEM_ALLOC_BASE_PTR_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_DEVICE_INTEL];
        let device = if kind == CL_MEM_TYPE_DEVICE_INTEL { cl.device as usize } else { 0 };
        let answers =
            names.map(|name| info!(usize, ext clGetMemAllocInfoINTEL_fn(cl.context, last, name)));
        assert_eq!(answers, [memory as usize, 24, device]);
        assert_eq!(
            [last, memory, memory].map(|it| free(&cl, it)),
            [CL_INVALID_VALUE, 0, CL_INVALID_VALUE]
        );
    }
}

#[test]
fn bad_allocations_are_refused() {
    let cl = Session::new();
    let host = |flags, size, alignment| {
        let properties = [CL_MEM_ALLOC_FLAGS_INTEL, flags, 0];
        create!(ext clHostMemAllocINTEL_fn(cl.context, properties.as_ptr(), size, alignment))
    };
    assert_eq!([3, 256].map(|it| host(0, 4, it)), [Err(CL_INVALID_VALUE); 2]);
    assert_eq!([0, usize::MAX].map(|it| host(0, it, 0)), [Err(CL_INVALID_BUFFER_SIZE); 2]);
    assert_eq!(
        [CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 8].map(|it| host(it, 4, 0)),
        [Err(CL_INVALID_PROPERTY); 2]
    );
    let (combined, name) =
        (host(CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 4, 0).unwrap(), CL_MEM_ALLOC_FLAGS_INTEL as u32);
    assert_eq!(info!(u64, ext clGetMemAllocInfoINTEL_fn(cl.context, combined, name)), 1);
    assert_eq!(
        create!(ext clDeviceMemAllocINTEL_fn(cl.context, null_mut(), null(), 4, 0)),
        Err(CL_INVALID_DEVICE)
    );
    assert_eq!(
        [cl!(clSVMAlloc(cl.context, 0, 4, 0)), null_mut()].map(|it| free(&cl, it)),
        [CL_INVALID_VALUE, 0]
    );
}

#[test]
fn a_pointer_into_nothing_keeps_its_value_and_cannot_be_followed() {
    let run = isolated(&[("CACL_DETECT", "race,uninitialised,misaligned,command-race")], || {
        let (cl, mut own) = (Session::new(), [5; 4]);
        let out = cl.buffer(&[0usize]);
        for stray in [own.as_mut_ptr().cast(), std::ptr::without_provenance_mut(usize::MAX - 3)] {
            let kernel = kernel_at(
                &cl,
                "kernel void k(global int *x, global ulong *out) { *out = (ulong)x; }",
                stray,
            );
            assert_eq!(out.set(kernel, 1), CL_SUCCESS);
            cl.run(kernel, &[], &[1]);
            assert_eq!(cl.read::<usize>(out), [stray as usize]);
            cl.run(kernel_at(&cl, FILL, stray), &[], &[4]);
        }
        assert_eq!(own, [5; 4]);
    });
    assert!(run.findings().iter().all(|it| it.kind == Kind::OutOfBounds), "{}", run.stderr);
    assert!(run.stderr.contains("argument `x` points into no allocation"), "{}", run.stderr);
}

#[test]
fn overruns_unset_device_memory_and_leaks_are_found() {
    let run = isolated(&[("CACL_DETECT", "uninitialised,leak")], || {
        let cl = Session::new();
        cl.run(kernel_at(&cl, FILL, shared(&cl, 12)), &[], &[4]);
        cl.run(
            kernel_at(&cl, "kernel void k(global int *x) { x[0] = x[1]; }", on_device(&cl, 8)),
            &[],
            &[1],
        );
    });
    assert_eq!([0, 1].map(|it| run.findings()[it].kind), [Kind::OutOfBounds, Kind::Uninitialised]);
    for words in [
        "clDeviceMemAllocINTEL made these 8 bytes",
        "a USM allocation of 12 bytes was never released",
    ] {
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn each_use_after_a_free_is_found() {
    let run = isolated(&[("CACL_DETECT", "released")], || {
        let cl = Session::new();
        let (memory, svm) = (on_device(&cl, 16), cl!(clSVMAlloc(cl.context, 0, 4, 0)));
        let (before, holder) =
            (kernel_at(&cl, "kernel void k(global int *before) {}", memory), holding(&cl, memory));
        assert_eq!(free(&cl, memory), CL_SUCCESS);
        cl!(clSVMFree(cl.context, svm));
        cl.run(before, &[], &[1]);
        cl.run(kernel_at(&cl, "kernel void k(global int *after) {}", memory), &[], &[1]);
        read::<4>(&cl, memory);
        here(|| enqueue!(clEnqueueSVMMemFill(cl.queue, svm, c"".as_ptr().cast(), 1, 4)));
        cl.run(kernel_at(&cl, FOLLOW, holder), &[], &[1]);
    });
    let [released @ .., followed] = &run.findings()[..] else { panic!("{}", run.stderr) };
    assert_eq!(
        Vec::from_iter(released.iter().map(|it| &*it.message)),
        [
            "argument `before` was released before the kernel was enqueued",
            "argument `after` was released before the kernel was enqueued",
            "clEnqueueMemcpyINTEL uses memory that was freed before it was enqueued",
            "clEnqueueSVMMemFill uses memory that was freed before it was enqueued",
        ]
    );
    assert_eq!(followed.kind, Kind::OutOfBounds);
    assert!(followed.notes[0].message.ends_with("an allocation that was freed"), "{followed}");
}

#[test]
fn freed_memory_that_is_kept_for_detection_does_not_count_against_the_device() {
    isolated(&[("CACL_DETECT", "released"), ("CACL_DEVICE", r#"{"global-memory": 4096}"#)], || {
        let cl = Session::new();
        (0..1000).for_each(|_| assert_eq!(free(&cl, on_device(&cl, 4096)), CL_SUCCESS));
        on_device(&cl, 4096);
        assert_eq!(
            create!(ext clHostMemAllocINTEL_fn(cl.context, null(), 1, 0)),
            Err(CL_OUT_OF_RESOURCES)
        );
    });
}

#[test]
fn a_free_must_wait_for_the_commands_that_use_the_memory() {
    let run = races(2, |cl| {
        let busy = |memory| start(cl.queue, kernel_at(cl, FILL, memory), 0, &[]);
        let [waited, blocking, early] = [(); 3].map(|()| on_device(cl, 16));
        ok!(clWaitForEvents(1, &busy(waited)));
        assert_eq!(free(cl, waited), CL_SUCCESS);
        busy(blocking);
        ok!(ext clMemBlockingFreeINTEL_fn(cl.context, blocking));
        busy(early);
        assert_eq!(free(cl, early), CL_SUCCESS);
        let svm = cl!(clSVMAlloc(cl.context, 0, 16, 0));
        busy(svm);
        cl!(clSVMFree(cl.context, svm));
        finish(&[cl.queue]);
    });
    let finding = run.findings()[0];
    assert!(finding.message.starts_with("the host frees memory that kernel `k` uses"));
    assert!(
        points_to(&finding.place, "free(cl, early)")
            && points_to(&finding.notes[0].place, "busy(early)")
    );
}

#[test]
fn a_kernel_with_atomics_in_shared_memory_is_checked_and_is_not_taken_for_the_host() {
    let source = "kernel void k(global int *x) { if (!get_global_id(0)) atomic_add(x, *x + 1); }";
    let run = races(1, |cl| {
        let (other, memory) = (queue(cl, 0), shared(cl, 4));
        let kernel = kernel_at(cl, source, memory);
        ok!(clWaitForEvents(1, &start(other, kernel, 0, &[])));
        start(other, kernel, 0, &[]);
        read::<1>(cl, memory);
        finish(&[other]);
    });
    assert!(run.findings()[0].message.starts_with("read by clEnqueueMemcpyINTEL races"));
}

#[test]
fn a_blocking_free_waits_for_direct_and_indirect_users_and_no_others() {
    races(0, |cl| {
        let gates = [(); 3].map(|()| create!(clCreateUserEvent(cl.context)).unwrap());
        let [unrelated, direct, indirect] = [(); 3].map(|()| shared(cl, 16));
        let bystander = start(queue(cl, 0), kernel_at(cl, FILL, unrelated), 0, &gates[..1]);
        let follower = kernel_at(cl, FOLLOW, holding(cl, indirect));
        let name = CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
        ok!(clSetKernelExecInfo(follower, name, 4, std::ptr::from_ref(&CL_TRUE).cast()));
        let status = |event| info!(i32, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS));
        for (memory, kernel, gate) in
            [(direct, kernel_at(cl, FILL, direct), gates[1]), (indirect, follower, gates[2])]
        {
            let (user, gate) = (start(cl.queue, kernel, 0, &[gate]), gate as usize);
            std::thread::spawn(move || {
                std::thread::sleep(std::time::Duration::from_millis(30));
                ok!(clSetUserEventStatus(gate as cl_event, CL_COMPLETE));
            });
            ok!(ext clMemBlockingFreeINTEL_fn(cl.context, memory));
            assert_eq!([user, bystander].map(status), [CL_COMPLETE, CL_QUEUED]);
        }
    });
}

#[test]
fn it_can_be_switched_off() {
    without(&["cl_intel_unified_shared_memory"], || {
        assert!(extension_function("clHostMemAllocINTEL").is_null());
        assert_eq!(ask_device(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL), CL_INVALID_VALUE);
        let (kernel, name) = (Session::new().kernel(FILL, ""), CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL);
        assert_eq!(cl!(clSetKernelExecInfo(kernel, name, 0, null())), CL_INVALID_OPERATION);
    });
}
