//! The device queries of the extensions that add to OpenCL C.

use crate::api::prelude::*;
use cacl_protocol::DeviceProfile;

// opencl-sys lacks these.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

pub fn float_atomics(device: &Device, name: cl_device_info) -> Option<Info> {
    // Loads and stores, sums, and minima and maxima: in global memory, and 16 bits higher in local.
    const ALL: cl_ulong = 0b111 | 0b111 << 16;
    let has_type = match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => true,
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => device.has("cl_khr_fp64"),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => device.has("cl_khr_fp16"),
        _ => return None,
    };
    Some(Info::of(if has_type { ALL } else { 0 }))
}

pub fn integer_dot_product(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Info::of(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        ),
        // Whether each of six forms is faster than the products written out. None is.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Info::list([false; 6])
        }
        _ => return None,
    })
}

pub fn kernel_clock(_: &Device, name: cl_device_info) -> Option<Info> {
    let scopes = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR;
    (name == CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR).then(|| Info::of(scopes))
}

pub fn required_subgroup_size(_: &Device, name: cl_device_info) -> Option<Info> {
    let sizes = (0..=DeviceProfile::MAX_SUB_GROUP_SIZE.ilog2()).map(|power| 1usize << power);
    (name == CL_DEVICE_SUB_GROUP_SIZES_INTEL).then(|| Info::list(sizes))
}
