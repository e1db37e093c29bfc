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
    /// Its functions take the atomic types, so OpenCL C 1.x does not have it.
    pub needs_c11_atomics: bool,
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
    /// By the device, if a device profile switches it on.
    OnRequest,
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
        needs_c11_atomics: false,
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
        needs_c11_atomics: true,
        capabilities: &[
            Capability::AtomicFloat16AddEXT,
            Capability::AtomicFloat16MinMaxEXT,
            Capability::AtomicFloat32AddEXT,
            Capability::AtomicFloat32MinMaxEXT,
            Capability::AtomicFloat64AddEXT,
            Capability::AtomicFloat64MinMaxEXT,
        ],
        spirv_extensions: &[
            c"SPV_EXT_shader_atomic_float_add",
            c"SPV_EXT_shader_atomic_float_min_max",
            c"SPV_EXT_shader_atomic_float16_add",
        ],
        ..language("cl_ext_float_atomics")
    },
    language("cl_intel_required_subgroup_size"),
    Extension { needs: &["cl_intel_subgroups"], ..api("cl_intel_spirv_subgroups") },
    Extension {
        // Libraries that find it take Intel's sizes of sub-group for granted.
        offered: Offered::OnRequest,
        capabilities: &[
            Capability::SubgroupShuffleINTEL,
            Capability::SubgroupBufferBlockIOINTEL,
            Capability::SubgroupImageBlockIOINTEL,
        ],
        spirv_extensions: &[c"SPV_INTEL_subgroups"],
        entry_points: &["clGetKernelSubGroupInfoKHR"],
        ..language("cl_intel_subgroups")
    },
    Extension { needs: &["cl_intel_subgroups"], ..language("cl_intel_subgroups_char") },
    Extension { needs: &["cl_intel_subgroups"], ..language("cl_intel_subgroups_long") },
    Extension {
        version: [1, 1, 0],
        needs: &["cl_intel_subgroups"],
        ..language("cl_intel_subgroups_short")
    },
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
    Extension {
        capabilities: &[Capability::BitInstructions],
        spirv_extensions: &[c"SPV_KHR_bit_instructions"],
        ..language("cl_khr_extended_bit_ops")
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
    Extension {
        version: [2, 0, 0],
        capabilities: &[
            Capability::DotProduct,
            Capability::DotProductInput4x8Bit,
            Capability::DotProductInput4x8BitPacked,
        ],
        spirv_extensions: &[c"SPV_KHR_integer_dot_product"],
        ..language("cl_khr_integer_dot_product")
    },
    Extension {
        capabilities: &[Capability::ShaderClockKHR],
        spirv_extensions: &[c"SPV_KHR_shader_clock"],
        ..language("cl_khr_kernel_clock")
    },
    language("cl_khr_local_int32_base_atomics"),
    language("cl_khr_local_int32_extended_atomics"),
    api("cl_khr_priority_hints"),
    Extension {
        instruction_sets: &[c"OpenCL.DebugInfo.100"],
        ..api("cl_khr_spirv_extended_debug_info")
    },
    Extension { spirv_extensions: &[c"SPV_KHR_linkonce_odr"], ..api("cl_khr_spirv_linkonce_odr") },
    Extension {
        spirv_extensions: &[c"SPV_KHR_no_integer_wrap_decoration"],
        ..api("cl_khr_spirv_no_integer_wrap_decoration")
    },
    api("cl_khr_spirv_queries"),
    Extension {
        capabilities: &[Capability::GroupNonUniformBallot],
        ..language("cl_khr_subgroup_ballot")
    },
    Extension {
        capabilities: &[Capability::GroupNonUniformClustered],
        ..language("cl_khr_subgroup_clustered_reduce")
    },
    language("cl_khr_subgroup_extended_types"),
    Extension {
        capabilities: &[Capability::GroupNonUniformArithmetic],
        ..language("cl_khr_subgroup_non_uniform_arithmetic")
    },
    Extension {
        capabilities: &[Capability::GroupNonUniformVote],
        ..language("cl_khr_subgroup_non_uniform_vote")
    },
    Extension {
        capabilities: &[Capability::GroupNonUniformRotateKHR],
        spirv_extensions: &[c"SPV_KHR_subgroup_rotate"],
        ..language("cl_khr_subgroup_rotate")
    },
    Extension {
        capabilities: &[Capability::GroupNonUniformShuffle],
        ..language("cl_khr_subgroup_shuffle")
    },
    Extension {
        capabilities: &[Capability::GroupNonUniformShuffleRelative],
        ..language("cl_khr_subgroup_shuffle_relative")
    },
    Extension { entry_points: &["clGetKernelSubGroupInfoKHR"], ..language("cl_khr_subgroups") },
    Extension {
        entry_points: &["clGetKernelSuggestedLocalWorkSizeKHR"],
        ..api("cl_khr_suggested_local_work_size")
    },
    api("cl_khr_throttle_hints"),
    Extension {
        capabilities: &[Capability::GroupUniformArithmeticKHR],
        spirv_extensions: &[c"SPV_KHR_uniform_group_instructions"],
        ..language("cl_khr_work_group_uniform_arithmetic")
    },
    Extension { offered: Offered::WhenEmbedded, ..api("cles_khr_int64") },
];

/// The SPIR-V capabilities that need no extension, so that no device profile takes them away.
pub const CORE_CAPABILITIES: &[Capability] = &[
    Capability::Addresses,
    Capability::Float16Buffer,
    Capability::GenericPointer,
    Capability::GroupNonUniform,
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

/// An optional feature of OpenCL C 3.0 that is not just another name for an extension.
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

/// A part of an extension. Like the extension's, its name is a macro in every version of the language.
macro_rules! part {
    ($name:literal of $needs:expr) => {
        Feature { name: $name, needs: $needs, macros: &[$name] }
    };
}

const HALF_ATOMICS: &[&str] = &["cl_ext_float_atomics", "cl_khr_fp16"];
const FLOAT_ATOMICS: &[&str] = &["cl_ext_float_atomics"];
const DOUBLE_ATOMICS: &[&str] = &["cl_ext_float_atomics", "cl_khr_fp64"];

pub const FEATURES: &[Feature] = &[
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_atomic_scope_device"),
    part!("__opencl_c_ext_fp16_global_atomic_add" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp16_global_atomic_load_store" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp16_global_atomic_min_max" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp16_local_atomic_add" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp16_local_atomic_load_store" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp16_local_atomic_min_max" of HALF_ATOMICS),
    part!("__opencl_c_ext_fp32_global_atomic_add" of FLOAT_ATOMICS),
    part!("__opencl_c_ext_fp32_global_atomic_min_max" of FLOAT_ATOMICS),
    part!("__opencl_c_ext_fp32_local_atomic_add" of FLOAT_ATOMICS),
    part!("__opencl_c_ext_fp32_local_atomic_min_max" of FLOAT_ATOMICS),
    part!("__opencl_c_ext_fp64_global_atomic_add" of DOUBLE_ATOMICS),
    part!("__opencl_c_ext_fp64_global_atomic_min_max" of DOUBLE_ATOMICS),
    part!("__opencl_c_ext_fp64_local_atomic_add" of DOUBLE_ATOMICS),
    part!("__opencl_c_ext_fp64_local_atomic_min_max" of DOUBLE_ATOMICS),
    feature("__opencl_c_generic_address_space"),
    Feature { macros: &["__IMAGE_SUPPORT__"], ..feature("__opencl_c_images") },
    feature("__opencl_c_int64"),
    part!("__opencl_c_integer_dot_product_input_4x8bit" of &["cl_khr_integer_dot_product"]),
    part!("__opencl_c_integer_dot_product_input_4x8bit_packed" of &["cl_khr_integer_dot_product"]),
    part!("__opencl_c_kernel_clock_scope_device" of &["cl_khr_kernel_clock"]),
    part!("__opencl_c_kernel_clock_scope_sub_group" of &["cl_khr_kernel_clock"]),
    part!("__opencl_c_kernel_clock_scope_work_group" of &["cl_khr_kernel_clock"]),
    feature("__opencl_c_program_scope_global_variables"),
    Feature { needs: &["__opencl_c_images"], ..feature("__opencl_c_read_write_images") },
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

    /// The names that a device profile can switch on and off.
    pub fn switches() -> Vec<&'static str> {
        Extension::offered(&[Offered::ByDefault, Offered::OnRequest]).map(|it| it.name).collect()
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
        for [one, other] in [["cl_khr_fp64", "__opencl_c_fp64"], ["__opencl_c_fp64", "cl_khr_fp64"]]
        {
            assert_eq!(lost_with(one)[..2], [other, "__opencl_c_ext_fp64_global_atomic_add"]);
        }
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
