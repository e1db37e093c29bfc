//! The device queries of the extensions of the API.

use super::language_info;
use super::mutable_dispatch::{ALL_FIELDS, MUTABLE_DISPATCH};
use super::usm::USM;
use crate::api::prelude::*;
use cacl_protocol::extensions::{CORE_CAPABILITIES, Extension};
use std::collections::BTreeSet;

type Answer = fn(&Device, cl_device_info) -> Option<Info>;

/// An extension that is switched off does not know its queries.
pub fn device_info(device: &Device, name: cl_device_info) -> Result<Info> {
    const ANSWERS: &[(&str, Answer)] = &[
        ("cl_ext_cxx_for_opencl", cxx_for_opencl),
        (USM, unified_shared_memory),
        ("cl_khr_command_buffer", command_buffer),
        (MUTABLE_DISPATCH, mutable_dispatch),
        ("cl_ext_float_atomics", language_info::float_atomics),
        ("cl_intel_required_subgroup_size", language_info::required_subgroup_size),
        ("cl_khr_device_uuid", device_uuid),
        ("cl_khr_integer_dot_product", language_info::integer_dot_product),
        ("cl_khr_kernel_clock", language_info::kernel_clock),
        ("cl_khr_spirv_queries", spirv_queries),
    ];
    let mut offered = ANSWERS.iter().filter(|(extension, _)| device.has(extension));
    offered.find_map(|(_, answer)| answer(device, name)).ok_or_else(|| Info::unknown(name))
}

/// The version that plain `-cl-std=CLC++` selects.
fn cxx_for_opencl(_: &Device, name: cl_device_info) -> Option<Info> {
    (name == CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT).then(|| Info::of(make_version(1, 0, 0)))
}

/// Without concurrent atomics, by which the host could wait for a kernel unseen: the race detector
/// would have to assume that it does.
fn unified_shared_memory(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(Info::of::<cl_bitfield>(match name {
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        }
        // The bounds of the system's allocations cannot be checked.
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => 0,
        _ => return None,
    }))
}

fn command_buffer(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(Info::of::<cl_bitfield>(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR if device.has(MUTABLE_DISPATCH) => {
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR,
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => Queue::MODES,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        _ => return None,
    }))
}

fn mutable_dispatch(_: &Device, name: cl_device_info) -> Option<Info> {
    (name == CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR).then(|| Info::of(ALL_FIELDS))
}

fn device_uuid(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_UUID_KHR => uuid(&format!("cacl device {}", device.limits.name)),
        CL_DRIVER_UUID_KHR => uuid(concat!("cacl driver ", env!("CARGO_PKG_VERSION"))),
        // Only a graphics adapter on Windows has a LUID and nodes.
        CL_DEVICE_LUID_VALID_KHR => Info::of(false),
        CL_DEVICE_LUID_KHR => Info::Bytes(vec![0; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => Info::of::<cl_uint>(0),
        _ => return None,
    })
}

/// A hash of the name, with the bits that mark a UUID of version 8.
fn uuid(name: &str) -> Info {
    let mut bytes = xxhash_rust::xxh3::xxh3_128(name.as_bytes()).to_be_bytes();
    bytes[6] = bytes[6] & 0x0f | 0x80;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Info::Bytes(bytes.into())
}

fn spirv_queries(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => {
            Info::list(collect(device, &[c"OpenCL.std"], |it| it.instruction_sets))
        }
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => {
            Info::list(collect(device, &[], |it| it.spirv_extensions))
        }
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => {
            let all = collect(device, CORE_CAPABILITIES, |it| it.capabilities);
            Info::list(all.into_iter().map(|it| it as cl_uint))
        }
        _ => return None,
    })
}

/// What every device has, and what this one's extensions add in a column of their table.
fn collect<T: Copy + Ord>(
    device: &Device,
    core: &'static [T],
    column: fn(&Extension) -> &'static [T],
) -> BTreeSet<T> {
    device.limits.features.extensions().flat_map(column).chain(core).copied().collect()
}
