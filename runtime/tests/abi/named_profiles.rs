//! The built-in device profiles.

use crate::harness::*;

#[test]
fn each_name_gives_its_limits_to_queries_and_to_kernels() {
    for (name, expected) in [
        ("nvidia", "1024 49152 32 fp64"),
        ("amd", "256 32768 64 fp64"),
        ("intel", "512 65536 16 no-fp64"),
        ("mobile", "1024 32768 16 no-fp64"),
        ("minimum", "1 32768 1 no-fp64"),
    ] {
        let run = isolated(&[("CACL_DEVICE", name)], || {
            let cl = Session::new();
            let group = info!(usize, clGetDeviceInfo(cl.device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
            let local = info!(u64, clGetDeviceInfo(cl.device, CL_DEVICE_LOCAL_MEM_SIZE));
            let extensions = text!(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS));
            let source =
                "kernel void k(global int *o) { if (!get_local_id(0)) *o = get_sub_group_size(); }";
            let (kernel, out) = (cl.kernel(source, "-cl-std=CL3.0"), cl.buffer(&[0]));
            assert_eq!(cl.launch(kernel, &[&out], &[group], &[group]), CL_SUCCESS);
            let too_large = cl.launch(kernel, &[&out], &[2 * group], &[2 * group]);
            assert_eq!(too_large, CL_INVALID_WORK_GROUP_SIZE);
            let fp64 = if extensions.contains("cl_khr_fp64") { "fp64" } else { "no-fp64" };
            println!("<{group} {local} {} {fp64}>", cl.read::<i32>(out)[0]);
        });
        assert!(run.stdout.contains(&format!("<{expected}>")), "{name}: {}", run.stdout);
    }
}
