//! What loaders and linkers need of the library.

use crate::harness::*;
use std::collections::BTreeSet;
use std::process::Command;

fn readelf(option: &str) -> String {
    Run::of(Command::new("readelf").args(["-W", option]).arg(library_path("so"))).stdout
}

fn opencl_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words
        .filter(|word| {
            word.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
        })
        .collect()
}

#[test]
fn no_dispatch_slot_is_null() {
    // SAFETY: the table is 150 pointers; the transmute checks that size.
    let slots: [usize; 150] = unsafe { std::mem::transmute(*table()) };
    assert!(!slots.contains(&0));
}

#[test]
fn nothing_binds_back_to_a_loader() {
    assert_eq!(opencl_names(&readelf("--relocs")), BTreeSet::new());
}

#[test]
fn the_version_script_lists_what_is_exported() {
    let symbols = readelf("--dyn-syms");
    let exported = opencl_names(&symbols);
    assert!(exported.contains("clEnqueueNDRangeKernel"));
    assert_eq!(opencl_names(cacl_protocol::VERSION_SCRIPT), exported);
}

#[test]
fn the_platform_is_an_icd() {
    assert!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS)).contains("cl_khr_icd"));
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_ICD_SUFFIX_KHR)), "CACL");
    let address =
        |name: &CStr| cl!(clGetExtensionFunctionAddressForPlatform(platform(), name.as_ptr()));
    assert!(!address(c"clGetPlatformInfo").is_null());
    assert!(!address(c"clCreateProgramWithILKHR").is_null());
    for name in cacl_protocol::extensions::EXTENSIONS.iter().flat_map(|it| it.entry_points) {
        assert!(!address(&std::ffi::CString::new(*name).unwrap()).is_null(), "{name}");
    }
    assert!(address(c"clNoSuchThing").is_null());
}

#[test]
fn the_platform_lists_the_extensions_of_its_device() {
    let of_device = text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS)), of_device);
}

#[test]
fn missing_features_answer_as_prescribed() {
    let cl = Session::new();
    assert_eq!(create!(clCreatePipe(cl.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    assert_eq!(create!(clCreateFromGLBuffer(cl.context, 0, 1)), Err(CL_INVALID_CONTEXT));
    assert_eq!(
        create!(clCreateEventFromGLsyncKHR(cl.context, null_mut())),
        Err(CL_INVALID_OPERATION)
    );
    assert_eq!(
        cl!(clSetDefaultDeviceCommandQueue(cl.context, cl.device, cl.queue)),
        CL_INVALID_OPERATION
    );
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = [CL_QUEUE_PROPERTIES.into(), on_device, 0];
    let queue =
        create!(clCreateCommandQueueWithProperties(cl.context, cl.device, properties.as_ptr()));
    assert_eq!(queue, Err(CL_INVALID_QUEUE_PROPERTIES));
}
