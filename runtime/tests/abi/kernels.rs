//! Kernel objects, their arguments, and the ranges that they run on.

use crate::harness::*;

#[test]
fn arguments_are_checked_and_described() {
    let cl = Session::new();
    let kernel = cl.kernel(
        "kernel void k(global const float4 *restrict in, local int *scratch, short n) {}",
        "-cl-kernel-arg-info",
    );
    assert_eq!(cl.launch(kernel, &[], &[1], &[]), CL_INVALID_KERNEL_ARGS);
    assert_eq!(0i32.set(kernel, 0), CL_INVALID_ARG_SIZE);
    assert_eq!(cl.queue.set(kernel, 0), CL_INVALID_MEM_OBJECT);
    assert_eq!(0i32.set(kernel, 1), CL_INVALID_ARG_VALUE);
    assert_eq!(Local(0).set(kernel, 1), CL_INVALID_ARG_SIZE);
    assert_eq!(0i32.set(kernel, 2), CL_INVALID_ARG_SIZE);
    assert_eq!(0i32.set(kernel, 3), CL_INVALID_ARG_INDEX);
    cl.run(kernel, &[&0usize, &Local(64), &0i16], &[1]);
    assert_eq!(
        info!(u64, clGetKernelWorkGroupInfo(kernel, null_mut(), CL_KERNEL_LOCAL_MEM_SIZE)),
        64
    );
    assert_eq!(cl.launch(kernel, &[&0usize, &Local(usize::MAX)], &[1], &[]), CL_OUT_OF_RESOURCES);

    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME)), "in");
    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME)), "float4*");
    let qualifiers = info!(u64, clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
}

#[test]
fn a_struct_by_value_is_one_argument() {
    let cl = Session::new();
    let source = "struct S { int a, b; long c; }; kernel void k(struct S s, global long *out) { *out = s.a + s.b * s.c; }";
    let (kernel, out) = (cl.kernel(source, ""), cl.buffer(&[0i64]));
    assert_eq!(info!(cl_uint, clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS)), 2);
    let described =
        cl!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, null_mut(), null_mut()));
    assert_eq!(described, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    cl.run(kernel, &[&[1, 2, 3, 0], &out], &[1]);
    assert_eq!(cl.read::<i64>(out), [7]);
}

#[test]
fn arguments_are_fixed_by_an_enqueue_or_a_clone() {
    let cl = Session::new();
    let (kernel, out) = (
        cl.kernel("kernel void k(global int *out, int n) { out[n] = n; }", ""),
        cl.buffer(&[0; 3]),
    );
    let gate = create!(clCreateUserEvent(cl.context)).unwrap();
    assert_eq!([out.set(kernel, 0), 1.set(kernel, 1)], [0; 2]);
    ok!(clEnqueueTask(cl.queue, kernel, 1, &gate, null_mut()));
    assert_eq!(2.set(kernel, 1), 0);
    let clone = create!(clCloneKernel(kernel)).unwrap();
    assert_eq!(0.set(kernel, 1), 0);
    ok!(clReleaseKernel(kernel));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.run(clone, &[], &[1]);
    assert_eq!(cl.read::<i32>(out), [0, 1, 2]);
}

#[test]
fn ranges_follow_the_language_version_and_the_required_size() {
    let cl = Session::new();
    let source = "kernel A void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }";
    let out = cl.buffer(&[0; 6]);
    let old = cl.kernel(source, "-DA=");
    assert_eq!(cl.launch(old, &[&out], &[6], &[4]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(cl.launch(old, &[], &[64, 64], &[64, 64]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(cl.launch(old, &[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(cl.launch(old, &[], &[1 << 40, 1 << 40], &[]), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(cl.launch(old, &[], &[6, 0], &[]), CL_SUCCESS);
    assert_eq!(cl.read::<i32>(out), [0; 6]);

    assert_eq!(cl.launch(cl.kernel(source, "-DA= -cl-std=CL3.0"), &[&out], &[6], &[4]), CL_SUCCESS);
    assert_eq!(cl.read::<i32>(out), [4, 4, 4, 4, 2, 2]);

    let fixed = cl.kernel(source, "-DA=__attribute__((reqd_work_group_size(3,1,1)))");
    assert_eq!(cl.launch(fixed, &[&out], &[6], &[2]), CL_INVALID_WORK_GROUP_SIZE);
    cl.run(fixed, &[], &[6]);
    assert_eq!(cl.read::<i32>(out), [3; 6]);
}

#[test]
fn sub_group_queries_agree_with_the_kernel() {
    let cl = Session::new();
    let source = "kernel void k(global ulong2 *out) { *out = (ulong2)(get_max_sub_group_size(), get_num_sub_groups()); }";
    let (kernel, out) = (cl.kernel(source, "-cl-std=CL3.0"), cl.buffer(&[0usize; 2]));
    for local in [1usize, 7, 64, 100] {
        assert_eq!(cl.launch(kernel, &[&out], &[local], &[local]), CL_SUCCESS);
        let names =
            [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE];
        let ask = |name| {
            info!(
                usize,
                clGetKernelSubGroupInfo(kernel, cl.device, name, 8, (&raw const local).cast())
            )
        };
        assert_eq!(cl.read::<usize>(out), names.map(ask));
    }
}

#[test]
fn a_required_sub_group_size_holds_and_cannot_be_zero() {
    let cl = Session::new();
    let requiring = |size: u32| {
        let mode = format!("OpExecutionMode %k SubgroupSize {size}\nOpDecorate");
        cl.il(&assemble(&crate::programs::STORE_CONSTANT.replace("OpDecorate", &mode))).unwrap()
    };
    let (kernel, name) = (cl.kernel_of(requiring(8), ""), CL_KERNEL_MAX_NUM_SUB_GROUPS);
    assert_eq!(info!(usize, clGetKernelSubGroupInfo(kernel, cl.device, name, 0, null())), 128);
    let program = requiring(0);
    assert_eq!(cl.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("sub-group size 0"), "{}", cl.log(program));
}

#[test]
fn a_type_hint_keeps_its_sign() {
    let kernel =
        Session::new().kernel("kernel __attribute__((vec_type_hint(uint4))) void k() {}", "");
    assert_eq!(text!(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES)), "vec_type_hint(uint4)");
}
