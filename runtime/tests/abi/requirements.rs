//! What a kernel requires of its launch and of its arguments.

use crate::harness::*;
use crate::programs::link;

/// A module whose kernel `k(global int *out)` has `body`, and is called `%k`.
fn module(modes: &str, declarations: &str, body: &str) -> Vec<u8> {
    assemble(&format!(
        r#"; Version: 1.2
        OpCapability Addresses
        OpCapability Kernel
        OpCapability SubgroupDispatch
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        {modes}
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %one = OpConstant %int 1
        %three = OpConstant %int 3
        %ints = OpTypePointer CrossWorkgroup %int
        %kernel = OpTypeFunction %void %ints
        {declarations}
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %ints
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"#
    ))
}

#[test]
fn a_required_number_of_sub_groups_is_reported_chosen_and_enforced() {
    let cl = Session::new();
    for mode in [
        "OpExecutionMode %k SubgroupsPerWorkgroup 3",
        "OpExecutionModeId %k SubgroupsPerWorkgroupId %three",
    ] {
        let module = module(
            &format!("{mode}\nOpDecorate %count BuiltIn NumSubgroups"),
            "%input = OpTypePointer Input %int %count = OpVariable %input Input",
            "%n = OpLoad %int %count OpStore %out %n",
        );
        let (program, out) = (cl.il(&module).unwrap(), cl.buffer(&[0]));
        for (options, global) in [("", &[192][..]), ("-cl-uniform-work-group-size", &[10, 14])] {
            let kernel = cl.kernel_of(program, options);
            let compiled = CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
            assert_eq!(
                info!(usize, clGetKernelSubGroupInfo(kernel, cl.device, compiled, 0, null())),
                3
            );
            cl.run(kernel, &[&out], global);
            assert_eq!(cl.read::<i32>(out), [3]);
            let statuses = [64, 65, 96, 97].map(|size| cl.launch(kernel, &[], &[size], &[size]));
            assert_eq!(statuses, [CL_INVALID_WORK_GROUP_SIZE, 0, 0, CL_INVALID_WORK_GROUP_SIZE]);
            ok!(clReleaseKernel(kernel));
        }
    }
}

#[test]
fn a_null_initialiser_zeroes_a_local_variable_for_each_group() {
    let run = isolated(&[("CACL_DETECT", "uninitialised")], || {
        let cl = Session::new();
        let build = |initialiser: &str, first: &str| {
            let declarations = format!(
                "%locals = OpTypePointer Workgroup %int %zero = OpConstantNull %int %initial = {initialiser}
                %shared = OpVariable %locals Workgroup %initial"
            );
            // Each group adds one more than it finds, and leaves something else behind.
            let body = format!(
                "{first} %found = OpLoad %int %shared %more = OpIAdd %int %found %one
                %old = OpAtomicIAdd %int %out %one %zero %more OpStore %shared %three"
            );
            let program = cl.il(&module("", &declarations, &body)).unwrap();
            (program, cl.build(program, ""))
        };
        for (initialiser, first) in
            [("OpConstantNull %int", ""), ("OpUndef %int", "OpStore %shared %zero")]
        {
            let out = cl.buffer(&[0]);
            let kernel = cl.kernel_of(build(initialiser, first).0, "");
            assert_eq!(cl.launch(kernel, &[&out], &[5000], &[1]), CL_SUCCESS);
            assert_eq!(cl.read::<i32>(out), [5000]);
        }
        let (program, status) = build("OpConstant %int 9", "");
        assert!(status == CL_BUILD_PROGRAM_FAILURE && cl.log(program).contains("other than zero"));
    });
    assert!(run.findings().is_empty(), "{}", run.stderr);
}

#[test]
fn one_unit_that_needs_uniform_work_groups_is_enough() {
    let cl = Session::new();
    let compile = |source, options: &CStr| {
        let program = cl.source(source);
        ok!(clCompileProgram(
            program,
            0,
            null(),
            options.as_ptr(),
            0,
            null(),
            null_mut(),
            None,
            null_mut()
        ));
        program
    };
    let main = compile(
        "int one(void); kernel void k(global int *out) { *out = one(); }",
        c"-cl-std=CL3.0",
    );
    for (options, expected) in [
        (c"-cl-std=CL3.0", CL_SUCCESS),
        (c"-cl-std=CL1.2", CL_INVALID_WORK_GROUP_SIZE),
        (c"-cl-std=CL3.0 -cl-uniform-work-group-size", CL_INVALID_WORK_GROUP_SIZE),
    ] {
        let (program, _) = link(&cl, c"", &[main, compile("int one(void) { return 1; }", options)]);
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        assert_eq!(cl.launch(kernel, &[&cl.buffer(&[0])], &[5], &[2]), expected);
    }
}

#[test]
fn an_image_must_have_a_format_that_its_parameter_can_use() {
    static PIXEL: [u8; 4] = [1; 4];
    let cl = Session::new();
    let source = "kernel void k(read_only image2d_t in, write_only image2d_t out, read_write image2d_t both, image2d_depth_t depth) {}";
    let kernel = cl.kernel(source, "-cl-std=CL3.0");
    let statuses = |order, data, flags, host: *const u8| {
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: data };
        let image =
            create!(clCreateImage2D(cl.context, flags, &format, 1, 1, 0, host.cast_mut().cast()));
        [0, 1, 2, 3].map(|index| image.unwrap().set(kernel, index))
    };
    let (unwritable, colour) = (CL_INVALID_ARG_VALUE, CL_INVALID_MEM_OBJECT);
    assert_eq!(statuses(CL_RGBA, CL_UNORM_INT8, 0, null()), [0, 0, 0, colour]);
    assert_eq!(statuses(CL_sRGBA, CL_UNORM_INT8, 0, null()), [0, unwritable, unwritable, colour]);
    assert_eq!(statuses(CL_DEPTH, CL_FLOAT, 0, null())[3], CL_SUCCESS);
    let constant = statuses(CL_RGBA, CL_UNORM_INT8, CL_MEM_USE_HOST_PTR, PIXEL.as_ptr());
    assert_eq!(constant, [0, unwritable, unwritable, colour]);
}
