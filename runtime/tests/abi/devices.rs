//! The device's queries, and sub-devices.

use crate::harness::*;

#[test]
fn a_query_never_writes_past_its_room() {
    let mut name = [b'#'; 4];
    let status =
        cl!(clGetDeviceInfo(device(), CL_DEVICE_NAME, 3, name.as_mut_ptr().cast(), null_mut()));
    assert_eq!((status, name), (CL_INVALID_VALUE, [b'#'; 4]));
    assert_eq!(cl!(clGetDeviceInfo(device(), 0, 0, null_mut(), null_mut())), CL_INVALID_VALUE);
}

#[test]
fn every_extension_has_its_macro() {
    let cl = Session::new();
    let extensions = text!(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS));
    assert!(extensions.contains("cl_khr_fp64"));
    // The specification says that this one has none.
    let names = extensions.split(' ').filter(|name| *name != "cl_ext_cxx_for_opencl");
    let checks = names.map(|name| format!("#ifndef {name}\n#error {name}\n#endif\n"));
    cl.kernel(&(checks.collect::<String>() + "kernel void k() {}"), "-cl-std=CL3.0");
}

#[test]
fn sub_devices_have_their_own_builds() {
    isolated(&[("CACL_THREADS", "3")], || {
        let mut parts = [null_mut(); 2];
        let mut split = |properties: &[isize]| {
            cl!(clCreateSubDevices(
                device(),
                properties.as_ptr(),
                2,
                parts.as_mut_ptr(),
                null_mut()
            ))
        };
        assert_eq!(
            split(&[CL_DEVICE_PARTITION_BY_COUNTS, 2, 2, 0, 0]),
            CL_INVALID_DEVICE_PARTITION_COUNT
        );
        assert_eq!(split(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0]), CL_INVALID_VALUE);
        assert_eq!(split(&[CL_DEVICE_PARTITION_BY_COUNTS, 2, 1, 0, 0]), CL_SUCCESS);
        assert_eq!(
            parts.map(|it| info!(cl_uint, clGetDeviceInfo(it, CL_DEVICE_MAX_COMPUTE_UNITS))),
            [2, 1]
        );
        assert_eq!(
            info!(cl_device_id, clGetDeviceInfo(parts[1], CL_DEVICE_PARENT_DEVICE)),
            device()
        );

        let mut cl = Session::in_context(
            create!(clCreateContext(null(), 2, parts.as_ptr(), None, null_mut())).unwrap(),
        );
        let program = cl.source("kernel void k(global int *out) { *out = N; }");
        for (part, options) in parts.iter().zip([c"-DN=1", c"-DN=2"]) {
            ok!(clBuildProgram(program, 1, part, options.as_ptr(), None, null_mut()));
        }
        let (kernel, out) =
            (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), cl.buffer(&[0]));
        for (part, expected) in parts.into_iter().zip([1, 2]) {
            cl.queue = create!(clCreateCommandQueue(cl.context, part, 0)).unwrap();
            cl.run(kernel, &[&out], &[1]);
            assert_eq!(cl.read::<i32>(out), [expected]);
        }
        assert_eq!(create!(clCreateCommandQueue(cl.context, device(), 0)), Err(CL_INVALID_DEVICE));
    });
}

#[test]
fn a_sub_device_inherits_its_parents_build() {
    isolated(&[("CACL_THREADS", "2")], || {
        let (mut devices, one) = ([device(); 2], [CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0]);
        ok!(clCreateSubDevices(device(), one.as_ptr(), 1, devices.as_mut_ptr(), null_mut()));
        let cl = Session::in_context(
            create!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut())).unwrap(),
        );
        let program = cl.source("kernel void k(global int *out) { *out = 5; }");
        ok!(clBuildProgram(program, 1, &device(), null(), None, null_mut()));
        let status =
            info!(cl_int, clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_STATUS));
        assert_eq!(status, CL_BUILD_SUCCESS);
        assert_eq!(
            crate::programs::result(&cl, create!(clCreateKernel(program, c"k".as_ptr())).unwrap()),
            5
        );
    });
}
