//! Queue hints, UUIDs, the SPIR-V queries and C++ for OpenCL.

use crate::harness::*;

const FLOAT64: cl_uint = 10;
const KERNEL: cl_uint = 6;
const PIPES: cl_uint = 17;

fn hinted(cl: &Session, name: u64, level: cl_uint) -> Result<cl_command_queue, cl_int> {
    let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, name, level.into(), 0];
    create!(clCreateCommandQueueWithProperties(cl.context, cl.device, properties.as_ptr()))
}

fn spirv_names(query: cl_device_info) -> Vec<&'static str> {
    let pointers = list!(usize, clGetDeviceInfo(device(), query));
    // SAFETY: the answer is an array of C strings that stay valid.
    pointers.iter().map(|&it| unsafe { CStr::from_ptr(it as _) }.to_str().unwrap()).collect()
}

fn capabilities() -> Vec<cl_uint> {
    list!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_SPIRV_CAPABILITIES_KHR))
}

/// Builds a module that declares a capability.
fn build_with(cl: &Session, capability: cl_uint) -> cl_int {
    let mut module = assemble(crate::programs::STORE_CONSTANT);
    let (header, op_capability) = (20, 2 << 16 | 17);
    module.splice(header..header, [op_capability, capability].map(u32::to_le_bytes).concat());
    cl.build(cl.il(&module).unwrap(), "")
}

#[test]
fn a_hint_takes_one_of_three_levels() {
    let cl = Session::new();
    for name in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        for level in [1, 2, 4] {
            let queue = hinted(&cl, name, level).unwrap();
            let kept = list!(u64, clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY));
            assert_eq!(kept[2..], [name, level.into(), 0]);
        }
        assert_eq!([0, 3, 8].map(|it| hinted(&cl, name, it)), [Err(CL_INVALID_VALUE); 3]);
    }
}

#[test]
fn of_the_commands_that_are_ready_the_most_urgent_starts_first() {
    let cl = Session::new();
    let gate = create!(clCreateUserEvent(cl.context)).unwrap();
    let levels = [CL_QUEUE_PRIORITY_LOW_KHR, CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_MED_KHR];
    let events = levels.map(|level| {
        let (queue, mut event) = (hinted(&cl, CL_QUEUE_PRIORITY_KHR, level).unwrap(), null_mut());
        ok!(clEnqueueMarkerWithWaitList(queue, 1, &gate, &mut event));
        event
    });
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    let [low, high, medium] = events.map(|event| {
        // A thread that blocked would run its own command first.
        while info!(i32, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) != CL_COMPLETE {}
        info!(u64, clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START))
    });
    assert!(high <= medium && medium <= low && high < low, "{high} {medium} {low}");
}

#[test]
fn the_uuid_is_the_same_in_every_process() {
    let uuid = |name| list!(u8, clGetDeviceInfo(device(), name));
    let run = isolated(&[], || println!("{:?}", uuid(CL_DEVICE_UUID_KHR)));
    let [own, driver] = [CL_DEVICE_UUID_KHR, CL_DRIVER_UUID_KHR].map(uuid);
    assert!(run.stdout.contains(&format!("{own:?}")));
    assert_eq!((own.len(), driver.len()), (16, 16));
    assert_ne!(own, driver);
    assert_eq!(info!(cl_bool, clGetDeviceInfo(device(), CL_DEVICE_LUID_VALID_KHR)), CL_FALSE);
}

#[test]
fn a_profile_with_another_name_has_another_uuid() {
    let uuid = || format!("{:?}", list!(u8, clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR)));
    let run = isolated(&[("CACL_DEVICE", "amd")], || println!("{}", uuid()));
    assert!(!run.stdout.contains(&uuid()));
}

#[test]
fn a_module_may_declare_each_capability_that_is_reported() {
    let (cl, all) = (Session::new(), capabilities());
    assert_eq!([KERNEL, FLOAT64, PIPES].map(|it| all.contains(&it)), [true, true, false]);
    all.iter().for_each(|&it| assert_eq!(build_with(&cl, it), CL_SUCCESS, "{it}"));
    assert!(spirv_names(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR).contains(&"OpenCL.std"));
    assert!(spirv_names(CL_DEVICE_SPIRV_EXTENSIONS_KHR).contains(&"SPV_KHR_linkonce_odr"));
}

#[test]
fn the_spirv_queries_follow_the_profile() {
    without(&["cl_khr_fp64", "cl_khr_spirv_linkonce_odr"], || {
        assert!(!capabilities().contains(&FLOAT64));
        assert_eq!(build_with(&Session::new(), FLOAT64), CL_BUILD_PROGRAM_FAILURE);
        assert!(!spirv_names(CL_DEVICE_SPIRV_EXTENSIONS_KHR).contains(&"SPV_KHR_linkonce_odr"));
    });
}

#[test]
fn the_version_of_cpp_is_the_compilers_and_the_extension_has_no_macro() {
    let source = "#ifndef cl_ext_cxx_for_opencl
        kernel void k(global uint *out) { *out = __OPENCL_CPP_VERSION__; }
        #endif";
    let cl = Session::new();
    let out = cl.buffer(&[0]);
    cl.run(cl.kernel(source, "-cl-std=CLC++"), &[&out], &[1]);
    let version =
        info!(u32, clGetDeviceInfo(cl.device, CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT));
    assert_eq!((cl.read::<u32>(out)[0], version), (100, make_version(1, 0, 0)));
}

#[test]
fn each_can_be_switched_off() {
    let names = [
        "cl_ext_cxx_for_opencl",
        "cl_khr_device_uuid",
        "cl_khr_priority_hints",
        "cl_khr_spirv_queries",
        "cl_khr_throttle_hints",
    ];
    without(&names, || {
        let cl = Session::new();
        let queries = [
            CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT,
            CL_DEVICE_UUID_KHR,
            CL_DEVICE_SPIRV_EXTENSIONS_KHR,
        ];
        assert_eq!(queries.map(ask_device), [CL_INVALID_VALUE; 3]);
        let hints = [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR];
        assert_eq!(hints.map(|it| hinted(&cl, it, 1)), [Err(CL_INVALID_VALUE); 2]);
        let program = cl.source("kernel void k() {}");
        assert_eq!(cl.build(program, "-cl-std=CLC++"), CL_INVALID_BUILD_OPTIONS);
        assert!(cl.log(program).contains("cl_ext_cxx_for_opencl"));
    });
    assert!(names.into_iter().all(has_extension));
}
