//! Makes clang's extension and feature macros those of the device.
//!
//! `-cl-ext` controls the macros that clang defines itself. But its header defines more, different
//! in each version, for any target that defines `__SPIR__`. So that macro is hidden from the header,
//! and defined again before the source.

use crate::{Options, Standard};

/// The extensions and OpenCL C features of cacl's device that kernels can see.
pub const ALL_EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// OpenCL C 2.0 requires these, so clang defines them for that language on any target.
const FEATURES_OF_2_0: &[&str] = &[
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
];

/// clang refuses a device that has the first of a pair without the second.
const NEEDS: [(&str, &str); 6] = [
    ("__opencl_c_fp64", "cl_khr_fp64"),
    ("cl_khr_fp64", "__opencl_c_fp64"),
    ("__opencl_c_read_write_images", "__opencl_c_images"),
    ("__opencl_c_3d_image_writes", "__opencl_c_images"),
    ("__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"),
    ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"),
];

pub struct Extensions<'a>(Vec<&'a str>);

impl<'a> Extensions<'a> {
    pub fn new(names: &[&'a str]) -> Self {
        let mut names = names.to_vec();
        for (name, needed) in NEEDS {
            if !names.contains(&needed) {
                names.retain(|other| *other != name);
            }
        }
        Extensions(names)
    }

    pub fn clang_arguments(&self, standard: Standard) -> Vec<String> {
        let enabled: String = self.0.iter().map(|name| format!(",+{name}")).collect();
        let mut arguments = vec![format!("-cl-ext=-all{enabled}")];
        let has_macro = |name: &&&str| standard >= Standard::Cl30 || name.starts_with("cl_");
        let macros = self.0.iter().filter(has_macro);
        arguments.extend(macros.map(|name| format!("-D{name}=1")));
        arguments.extend(["-U__SPIR__", "-U__IMAGE_SUPPORT__"].map(String::from));
        if self.0.contains(&"__opencl_c_images") {
            arguments.push("-D__IMAGE_SUPPORT__=1".into());
        }
        arguments
    }

    /// The preprocessor lines that go between clang's own header and the source.
    pub fn directives(&self, options: &Options) -> String {
        let absent = FEATURES_OF_2_0.iter().filter(|name| !self.0.contains(name));
        let mut lines: String = absent.map(|name| format!("#undef {name}\n")).collect();
        if !options.for_clang.iter().any(|option| option == "-U__SPIR__") {
            lines += "#ifndef __SPIR__\n#define __SPIR__ 1\n#endif\n";
        }
        lines
    }
}
