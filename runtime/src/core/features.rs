//! The device's extensions and optional OpenCL C features.

use opencl_sys::{cl_version, make_version};

/// What a device profile can switch off: each extension, and the feature that goes with it.
const EXTENSIONS: [(&str, Option<&str>); 20] = [
    ("cl_khr_3d_image_writes", Some("__opencl_c_3d_image_writes")),
    ("cl_khr_byte_addressable_store", None),
    ("cl_khr_create_command_queue", None),
    ("cl_khr_depth_images", None),
    ("cl_khr_expect_assume", None),
    ("cl_khr_extended_versioning", None),
    ("cl_khr_fp16", None),
    ("cl_khr_fp64", Some("__opencl_c_fp64")),
    ("cl_khr_global_int32_base_atomics", None),
    ("cl_khr_global_int32_extended_atomics", None),
    ("cl_khr_icd", None),
    ("cl_khr_il_program", None),
    ("cl_khr_image2d_from_buffer", None),
    ("cl_khr_int64_base_atomics", None),
    ("cl_khr_int64_extended_atomics", None),
    ("cl_khr_local_int32_base_atomics", None),
    ("cl_khr_local_int32_extended_atomics", None),
    ("cl_khr_spirv_linkonce_odr", None),
    ("cl_khr_spirv_no_integer_wrap_decoration", None),
    ("cl_khr_suggested_local_work_size", None),
];

/// The features that belong to no extension.
const FEATURES: [&str; 11] = [
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    // Without `cl_khr_subgroups`, which also promises that sub-groups progress independently.
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// Loaders ignore a platform without `cl_khr_icd`, so a profile leaves these on.
pub const PLATFORM_EXTENSIONS: [&str; 2] = ["cl_khr_extended_versioning", "cl_khr_icd"];
pub const EXTENSION_VERSION: cl_version = make_version(1, 0, 0);
pub const FEATURE_VERSION: cl_version = make_version(3, 0, 0);

#[derive(Clone)]
pub struct Features {
    pub extensions: Vec<&'static str>,
    pub language: Vec<&'static str>,
}

impl Features {
    pub fn without(disabled: &[String]) -> Features {
        let kept = EXTENSIONS.iter().filter(|(name, _)| {
            PLATFORM_EXTENSIONS.contains(name) || !disabled.iter().any(|off| off == name)
        });
        let tied = kept.clone().filter_map(|(_, feature)| *feature);
        Features {
            extensions: kept.map(|(name, _)| *name).collect(),
            language: FEATURES.into_iter().chain(tied).collect(),
        }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(&extension)
    }
}
