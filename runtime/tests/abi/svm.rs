//! Shared virtual memory.

use crate::harness::*;

#[test]
fn a_kernel_follows_pointers_between_allocations() {
    let cl = Session::new();
    let allocate = |size| cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0));
    let (pointers, numbers) = (allocate(16).cast::<*mut i32>(), allocate(16).cast::<i32>());
    // SAFETY: the host may use fine-grained memory while no kernel runs.
    unsafe { *pointers.add(1) = numbers.add(3) };
    let kernel = cl.kernel("kernel void k(global ulong *p) { *(global int *)*p = 7; }", "");
    ok!(clSetKernelArgSVMPointer(kernel, 0, pointers.wrapping_add(1).cast()));
    cl.run(kernel, &[], &[1]);
    // SAFETY: as above.
    assert_eq!(unsafe { *numbers.add(3) }, 7);

    let on_the_stack = 0u64;
    ok!(clSetKernelArgSVMPointer(kernel, 0, (&raw const on_the_stack).cast()));
    assert_eq!(cl.launch(kernel, &[], &[1], &[]), CL_INVALID_OPERATION);
}

#[test]
fn commands_keep_to_the_allocation() {
    let cl = Session::new();
    assert!(cl!(clSVMAlloc(cl.context, CL_MEM_SVM_ATOMICS, 8, 0)).is_null());
    let memory = cl!(clSVMAlloc(cl.context, 0, 8, 4096));
    assert_eq!(memory as usize % 4096, 0);
    let (pattern, mut copy) = (5u16, [0u16; 4]);
    let fill = |size| {
        enqueue!(clEnqueueSVMMemFill(cl.queue, memory, (&raw const pattern).cast(), 2, size))
    };
    assert_eq!([10, 8].map(fill), [CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!(
        enqueue!(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, copy.as_mut_ptr().cast(), memory, 8)),
        0
    );
    assert_eq!(copy, [5; 4]);

    assert_eq!(
        create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 9, memory)),
        Err(CL_INVALID_BUFFER_SIZE)
    );
    let buffer = create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 8, memory)).unwrap();
    assert_eq!(info!(cl_bool, clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER)), CL_TRUE);
    cl!(clSVMFree(cl.context, memory));
    assert_eq!(cl.read::<u16>(buffer), [5; 4]);
}

#[test]
fn a_sub_buffer_of_shared_memory_reaches_its_whole_buffer_and_no_further() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let memory = cl!(clSVMAlloc(cl.context, 0, 1024, 0));
        let whole = create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 512, memory)).unwrap();
        let region = cl_buffer_region { origin: 128, size: 128 };
        let region = (&raw const region).cast();
        let part =
            create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region)).unwrap();
        let source = "kernel void k(global int *p) { p[-1] = 1; p[95] = 2;\n p[96] = 3; }";
        cl.run(cl.kernel(source, ""), &[&part], &[1]);
        let words = cl.read::<i32>(whole);
        assert_eq!((words[31], words[127]), (1, 2));
    });
    let lines = run.findings().into_iter().map(|it| it.place.as_ref().unwrap().line);
    assert_eq!(lines.collect::<Vec<_>>(), [2]);
}
