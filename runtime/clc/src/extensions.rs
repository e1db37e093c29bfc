//! Makes clang's extension and feature macros those of the device.
//!
//! `-cl-ext` controls the macros that clang defines itself. But its header defines more, different
//! in each version, for any target that defines `__SPIR__`. So that macro is hidden from the header,
//! and defined again before the source.

use crate::{Options, Standard};
use cacl_protocol::extensions::{EXTENSIONS, FEATURES, remove_unmet};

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

pub struct Extensions<'a>(Vec<&'a str>);

impl<'a> Extensions<'a> {
    pub fn new(names: &[&'a str], standard: Standard) -> Self {
        let mut names = names.to_vec();
        for row in
            EXTENSIONS.iter().filter(|row| row.needs_c11_atomics && standard < Standard::Cl20)
        {
            names.retain(|name| *name != row.name);
        }
        // clang refuses a device that has an extension or a feature without one that it needs.
        remove_unmet(&mut names);
        Extensions(names)
    }

    pub fn clang_arguments(&self, standard: Standard) -> Vec<String> {
        let enabled: String = self.0.iter().map(|name| format!(",+{name}")).collect();
        let mut arguments = vec![format!("-cl-ext=-all{enabled}")];
        let has_macro = |name: &&&str| standard >= Standard::Cl30 || name.starts_with("cl_");
        let macros = self.0.iter().filter(has_macro);
        arguments.extend(macros.map(|name| format!("-D{name}=1")));
        arguments.push("-U__SPIR__".into());
        for feature in FEATURES {
            arguments.extend(feature.macros.iter().map(|name| format!("-U{name}")));
            if self.0.contains(&feature.name) {
                arguments.extend(feature.macros.iter().map(|name| format!("-D{name}=1")));
            }
        }
        arguments
    }

    /// The preprocessor lines that go between clang's own header and the source.
    pub fn directives(&self, options: &Options) -> String {
        let absent = FEATURES_OF_2_0.iter().filter(|name| !self.0.contains(name));
        let mut lines: String = absent.map(|name| format!("#undef {name}\n")).collect();
        // This keeps clang from warning of the pragma for an extension that it does not know.
        for name in self.0.iter().filter(|name| name.starts_with("cl_")) {
            lines += &format!("#pragma OPENCL EXTENSION {name} : begin\n");
            lines += &format!("#pragma OPENCL EXTENSION {name} : end\n");
        }
        if !options.for_clang.iter().any(|option| option == "-U__SPIR__") {
            lines += "#ifndef __SPIR__\n#define __SPIR__ 1\n#endif\n";
        }
        lines
    }
}
