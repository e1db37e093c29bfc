//! The device's extensions, which a profile can switch off.

/// Each extension, and the OpenCL C feature that goes with it.
pub const EXTENSIONS: [(&str, Option<&str>); 20] = [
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

/// Loaders ignore a platform without `cl_khr_icd`, so a profile leaves these on.
pub const PLATFORM_EXTENSIONS: [&str; 2] = ["cl_khr_extended_versioning", "cl_khr_icd"];
