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

/// The compiler's features that belong to no extension. Sub-groups are among them, because
/// `cl_khr_subgroups` also promises that they progress independently.
fn untied_features() -> impl Iterator<Item = &'static str> {
    let is_tied = |name: &str| EXTENSIONS.iter().any(|(_, feature)| *feature == Some(name));
    let names = cacl_clc::ALL_EXTENSIONS.iter().copied();
    names.filter(move |name| name.starts_with("__opencl_c_") && !is_tied(name))
}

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
            language: untied_features().chain(tied).collect(),
        }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(&extension)
    }
}
