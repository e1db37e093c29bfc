//! Makes clang's extension and feature macros those of the device.

use crate::Standard;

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

/// What `opencl-c-base.h` defines for every SPIR target, whatever `-cl-ext` says.
const DEFINED_BY_HEADER: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_ext_image_raw10_raw12",
    "cl_ext_image_unorm_int_2_101010",
    "cl_ext_image_unsigned_10x6_12x4_14x2",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_images",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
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
        arguments.push("-U__IMAGE_SUPPORT__".into());
        if self.0.contains(&"__opencl_c_images") {
            arguments.push("-D__IMAGE_SUPPORT__=1".into());
        }
        arguments
    }

    /// Text that goes between clang's own header and the source. It ends with `more`.
    pub fn prelude(&self, more: &str) -> String {
        let absent = DEFINED_BY_HEADER.iter().filter(|n| !self.0.contains(n));
        let undefines: String = absent.map(|name| format!("#undef {name}\n")).collect();
        format!(
            "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n\
             {undefines}{more}#pragma clang diagnostic pop\n"
        )
    }
}
