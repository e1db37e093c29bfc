//! Device profiles and other settings: what is reported is enforced.

use crate::harness::*;

#[test]
fn a_smaller_device_is_reported_and_enforced() {
    let profile = r#"{"type": "gpu", "name": "Small", "max-work-group-size": 64, "local-memory": 1024,
        "global-memory": 4096, "sub-group-size": 8, "disable-extensions": ["cl_khr_fp64"]}"#;
    isolated(&[("CACL_DEVICE", profile)], || {
        let of_type = |kind| create!(clCreateContextFromType(null(), kind, None, null_mut()));
        assert_eq!(of_type(CL_DEVICE_TYPE_CPU), Err(CL_DEVICE_NOT_FOUND));
        let cl = Session::in_context(of_type(CL_DEVICE_TYPE_GPU).unwrap());
        assert_eq!(text!(clGetDeviceInfo(cl.device, CL_DEVICE_NAME)), "Small");
        assert_eq!(info!(cl_uint, clGetDeviceInfo(cl.device, CL_DEVICE_LOCAL_MEM_TYPE)), CL_LOCAL);
        let names = [
            CL_DEVICE_MAX_WORK_GROUP_SIZE,
            CL_DEVICE_LOCAL_MEM_SIZE,
            CL_DEVICE_GLOBAL_MEM_SIZE,
            CL_DEVICE_DOUBLE_FP_CONFIG,
        ];
        assert_eq!(
            names.map(|name| info!(u64, clGetDeviceInfo(cl.device, name))),
            [64, 1024, 4096, 0]
        );
        assert!(!text!(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS)).contains("fp64"));

        let large = cl.allocate(0, 4000).unwrap();
        assert_eq!(cl.allocate(0, 100), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        ok!(clReleaseMemObject(large));
        let out = cl.buffer(&[0; 25]);

        let source =
            "kernel void k(global int *out, local int *l) { *out = get_max_sub_group_size(); }";
        let kernel = cl.kernel(source, "-cl-std=CL3.0");
        assert_eq!(cl.launch(kernel, &[&out, &Local(1025)], &[64], &[64]), CL_OUT_OF_RESOURCES);
        assert_eq!(
            cl.launch(kernel, &[&out, &Local(1024)], &[65], &[65]),
            CL_INVALID_WORK_GROUP_SIZE
        );
        cl.run(kernel, &[], &[4096]);
        assert_eq!(cl.read::<i32>(out)[0], 8);

        assert_eq!(
            cl.build(cl.source("kernel void k(global double *d) {}"), ""),
            CL_BUILD_PROGRAM_FAILURE
        );
        let doubles = crate::programs::STORE_CONSTANT
            .replace("OpCapability Kernel", "OpCapability Kernel\nOpCapability Float64");
        let program = cl.il(&assemble(&doubles)).unwrap();
        assert_eq!(cl.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
        assert!(cl.log(program).contains("cl_khr_fp64"));
    });
}

#[test]
fn version_strings_hold_no_other_version() {
    assert_eq!(text!(clGetDeviceInfo(device(), CL_DEVICE_VERSION)), "OpenCL 3.0 cacl");
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_VERSION)), "OpenCL 3.0 cacl");
    assert!(info!(cl_bool, clGetDeviceInfo(device(), CL_DEVICE_COMPILER_AVAILABLE)) == CL_TRUE);
}

#[test]
fn without_a_compiler_the_device_says_so_and_still_runs_spirv() {
    isolated(&[("CACL_CLANG", "no-such-clang")], || {
        let cl = Session::new();
        let has = |name| info!(cl_bool, clGetDeviceInfo(cl.device, name));
        assert_eq!([CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE].map(has), [0, 1]);
        assert_eq!(text!(clGetDeviceInfo(cl.device, CL_DEVICE_PROFILE)), "EMBEDDED_PROFILE");
        assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_PROFILE)), "EMBEDDED_PROFILE");
        assert!(text!(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS)).contains("cles_khr_int64"));
        let program = cl.source("kernel void k() {}");
        assert_eq!(cl.build(program, ""), CL_COMPILER_NOT_AVAILABLE);
        assert!(cl.log(program).contains("no-such-clang"));
        let module = cl.il(&assemble(crate::programs::STORE_CONSTANT)).unwrap();
        assert_eq!(cl.build(module, ""), CL_SUCCESS);
    });
}

fn refused(name: &str, value: &str) -> String {
    isolated(&[(name, value)], || assert_eq!(try_platform(), Err(CL_PLATFORM_NOT_FOUND_KHR))).stderr
}

#[test]
fn a_mistyped_kind_leaves_no_platform() {
    assert!(refused("CACL_DETECT", "races").contains("CACL_DETECT: `races` is not a kind"));
}

#[test]
fn an_impossible_profile_leaves_no_platform() {
    let stderr = refused("CACL_DEVICE", r#"{"max-work-group-size": 4096}"#);
    assert!(stderr.contains("CACL_DEVICE: max-work-group-size must be from 1 to 1024"));
}
