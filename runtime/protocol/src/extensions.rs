//! The device's extensions and optional OpenCL C features. This is the only place that lists them.
//!
//! The device's queries, the compiler's macros, the check of a module's capabilities and the
//! choices of a device profile all come from these two tables.

use spirv::Capability;
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub struct Extension {
    pub name: &'static str,
    /// Major, minor and patch.
    pub version: [u32; 3],
    pub offered: Offered,
    /// It adds to OpenCL C, so its name is a macro also in kernels that are compiled ahead of time.
    pub extends_language: bool,
    /// The OpenCL C 3.0 features that are present exactly when it is.
    pub features: &'static [&'static str],
    /// The extensions and features without which it is absent too.
    pub needs: &'static [&'static str],
    /// The SPIR-V capabilities that it adds. A module that declares one is refused if it is off.
    pub capabilities: &'static [Capability],
    /// The SPIR-V extensions that it adds.
    pub spirv_extensions: &'static [&'static CStr],
    /// The extended instruction sets of SPIR-V that it adds.
    pub instruction_sets: &'static [&'static CStr],
    /// The functions that `clGetExtensionFunctionAddress` gives for it.
    pub entry_points: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Offered {
    /// By the device, unless a device profile switches it off.
    ByDefault,
    /// By the platform and the device, whatever a device profile says.
    Always,
    /// By a device that has no compiler, and so reports `EMBEDDED_PROFILE`.
    WhenEmbedded,
}

/// An extension of the API, with the usual values.
const fn api(name: &'static str) -> Extension {
    Extension {
        name,
        version: [1, 0, 0],
        offered: Offered::ByDefault,
        extends_language: false,
        features: &[],
        needs: &[],
        capabilities: &[],
        spirv_extensions: &[],
        instruction_sets: &[],
        entry_points: &[],
    }
}

/// An extension of OpenCL C, with the usual values.
const fn language(name: &'static str) -> Extension {
    Extension { extends_language: true, ..api(name) }
}

pub const EXTENSIONS: &[Extension] = &[
    Extension {
        version: [1, 0, 2],
        entry_points: &["clSetKernelArgDevicePointerEXT"],
        ..api("cl_ext_buffer_device_address")
    },
    api("cl_ext_cxx_for_opencl"),
    Extension {
        version: [1, 2, 0],
        entry_points: &[
            "clDeviceMemAllocINTEL",
            "clEnqueueMemAdviseINTEL",
            "clEnqueueMemFillINTEL",
            "clEnqueueMemcpyINTEL",
            "clEnqueueMemsetINTEL",
            "clEnqueueMigrateMemINTEL",
            "clGetMemAllocInfoINTEL",
            "clHostMemAllocINTEL",
            "clMemBlockingFreeINTEL",
            "clMemFreeINTEL",
            "clSetKernelArgMemPointerINTEL",
            "clSharedMemAllocINTEL",
        ],
        ..api("cl_intel_unified_shared_memory")
    },
    Extension {
        features: &["__opencl_c_3d_image_writes"],
        needs: &["__opencl_c_images"],
        ..language("cl_khr_3d_image_writes")
    },
    language("cl_khr_byte_addressable_store"),
    Extension {
        version: [0, 9, 8],
        entry_points: &[
            "clCommandBarrierWithWaitListKHR",
            "clCommandCopyBufferKHR",
            "clCommandCopyBufferRectKHR",
            "clCommandCopyBufferToImageKHR",
            "clCommandCopyImageKHR",
            "clCommandCopyImageToBufferKHR",
            "clCommandFillBufferKHR",
            "clCommandFillImageKHR",
            "clCommandNDRangeKernelKHR",
            "clCommandSVMMemFillKHR",
            "clCommandSVMMemcpyKHR",
            "clCreateCommandBufferKHR",
            "clEnqueueCommandBufferKHR",
            "clFinalizeCommandBufferKHR",
            "clGetCommandBufferInfoKHR",
            "clReleaseCommandBufferKHR",
            "clRetainCommandBufferKHR",
        ],
        ..api("cl_khr_command_buffer")
    },
    Extension {
        version: [0, 9, 5],
        needs: &["cl_khr_command_buffer"],
        entry_points: &["clGetMutableCommandInfoKHR", "clUpdateMutableCommandsKHR"],
        ..api("cl_khr_command_buffer_mutable_dispatch")
    },
    Extension {
        entry_points: &["clCreateCommandQueueWithPropertiesKHR"],
        ..api("cl_khr_create_command_queue")
    },
    language("cl_khr_depth_images"),
    api("cl_khr_device_uuid"),
    Extension {
        capabilities: &[Capability::ExpectAssumeKHR],
        spirv_extensions: &[c"SPV_KHR_expect_assume"],
        ..api("cl_khr_expect_assume")
    },
    Extension { offered: Offered::Always, ..api("cl_khr_extended_versioning") },
    Extension { capabilities: &[Capability::Float16], ..language("cl_khr_fp16") },
    Extension {
        features: &["__opencl_c_fp64"],
        capabilities: &[Capability::Float64],
        ..language("cl_khr_fp64")
    },
    language("cl_khr_global_int32_base_atomics"),
    language("cl_khr_global_int32_extended_atomics"),
    Extension {
        // Loaders ignore a platform without it.
        offered: Offered::Always,
        // ocl-icd asks for the second by name too, before it trusts a driver.
        entry_points: &["clIcdGetPlatformIDsKHR", "clGetPlatformInfo"],
        ..api("cl_khr_icd")
    },
    Extension { entry_points: &["clCreateProgramWithILKHR"], ..api("cl_khr_il_program") },
    api("cl_khr_image2d_from_buffer"),
    Extension {
        capabilities: &[Capability::Int64Atomics],
        ..language("cl_khr_int64_base_atomics")
    },
    language("cl_khr_int64_extended_atomics"),
    language("cl_khr_local_int32_base_atomics"),
    language("cl_khr_local_int32_extended_atomics"),
    api("cl_khr_priority_hints"),
    Extension { spirv_extensions: &[c"SPV_KHR_linkonce_odr"], ..api("cl_khr_spirv_linkonce_odr") },
    Extension {
        spirv_extensions: &[c"SPV_KHR_no_integer_wrap_decoration"],
        ..api("cl_khr_spirv_no_integer_wrap_decoration")
    },
    api("cl_khr_spirv_queries"),
    Extension {
        entry_points: &["clGetKernelSuggestedLocalWorkSizeKHR"],
        ..api("cl_khr_suggested_local_work_size")
    },
    api("cl_khr_throttle_hints"),
    Extension { offered: Offered::WhenEmbedded, ..api("cles_khr_int64") },
];

/// The SPIR-V capabilities that need no extension, so that no device profile takes them away.
pub const CORE_CAPABILITIES: &[Capability] = &[
    Capability::Addresses,
    Capability::Float16Buffer,
    Capability::GenericPointer,
    Capability::Groups,
    Capability::Image1D,
    Capability::ImageBasic,
    Capability::ImageBuffer,
    Capability::ImageReadWrite,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Kernel,
    Capability::Linkage,
    Capability::LiteralSampler,
    Capability::Sampled1D,
    Capability::SampledBuffer,
    Capability::SubgroupDispatch,
    Capability::UniformDecoration,
    Capability::Vector16,
];

/// An optional feature of OpenCL C 3.0 that belongs to no extension.
pub struct Feature {
    pub name: &'static str,
    /// The features without which it is absent too.
    pub needs: &'static [&'static str],
    /// What is defined with it, in every version of the language.
    pub macros: &'static [&'static str],
}

const fn feature(name: &'static str) -> Feature {
    Feature { name, needs: &[], macros: &[] }
}

pub const FEATURES: &[Feature] = &[
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_generic_address_space"),
    Feature { macros: &["__IMAGE_SUPPORT__"], ..feature("__opencl_c_images") },
    feature("__opencl_c_int64"),
    feature("__opencl_c_program_scope_global_variables"),
    Feature { needs: &["__opencl_c_images"], ..feature("__opencl_c_read_write_images") },
    // Without `cl_khr_subgroups`, which also promises that sub-groups progress independently.
    feature("__opencl_c_subgroups"),
    feature("__opencl_c_work_group_collective_functions"),
];

/// The names of all the extensions of OpenCL C and of all the features.
pub const LANGUAGE_NAMES: &[&str] = {
    // Constants can use neither iterators nor `Vec`, so this fills an array that has room to spare.
    const LIST: ([&str; 256], usize) = {
        let (mut names, mut count, mut row) = ([""; 256], 0, 0);
        while row < EXTENSIONS.len() {
            let Extension { name, extends_language, mut features, .. } = EXTENSIONS[row];
            if extends_language {
                (names[count], count) = (name, count + 1);
            }
            while let [feature, rest @ ..] = features {
                (names[count], count, features) = (*feature, count + 1, rest);
            }
            row += 1;
        }
        let mut features = FEATURES;
        while let [feature, rest @ ..] = features {
            (names[count], count, features) = (feature.name, count + 1, rest);
        }
        (names, count)
    };
    LIST.0.split_at(LIST.1).0
};

impl Extension {
    /// The rows that are offered in one of these ways.
    pub fn offered(ways: &[Offered]) -> impl Iterator<Item = &'static Extension> {
        EXTENSIONS.iter().filter(|extension| ways.contains(&extension.offered))
    }

    /// The extension that a module with this capability needs.
    pub fn for_capability(capability: Capability) -> Option<&'static Extension> {
        EXTENSIONS.iter().find(|extension| extension.capabilities.contains(&capability))
    }
}

/// Pairs of an extension or a feature, and another that it needs.
fn requirements() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_extensions = EXTENSIONS.iter().flat_map(|row| {
        let needs = row.needs.iter().chain(row.features).map(|needed| (row.name, *needed));
        needs.chain(row.features.iter().map(|feature| (*feature, row.name)))
    });
    let of_features =
        FEATURES.iter().flat_map(|row| row.needs.iter().map(|needed| (row.name, *needed)));
    of_extensions.chain(of_features)
}

/// Removes from a list of extensions and features each one that needs another that is not listed.
pub fn remove_unmet(names: &mut Vec<&str>) {
    while let Some((unmet, _)) =
        requirements().find(|(name, needed)| names.contains(name) && !names.contains(needed))
    {
        names.retain(|name| *name != unmet);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost_with(removed: &str) -> Vec<&'static str> {
        let others = || LANGUAGE_NAMES.iter().copied().filter(|name| *name != removed);
        let mut kept = others().collect();
        remove_unmet(&mut kept);
        others().filter(|name| !kept.contains(name)).collect()
    }

    #[test]
    fn what_needs_a_missing_name_goes_with_it() {
        assert_eq!(lost_with("nothing"), [""; 0]);
        assert_eq!(lost_with("cl_khr_fp64"), ["__opencl_c_fp64"]);
        assert_eq!(lost_with("__opencl_c_fp64"), ["cl_khr_fp64"]);
        assert_eq!(
            lost_with("__opencl_c_images"),
            [
                "cl_khr_3d_image_writes",
                "__opencl_c_3d_image_writes",
                "__opencl_c_read_write_images"
            ]
        );
    }
}
