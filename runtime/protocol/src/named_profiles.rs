//! The built-in device profiles. `docs/portability.md` gives the source of each one's figures.

use crate::extensions::{EXTENSIONS, Extension, Offered};
use crate::{DeviceProfile, DeviceType};

struct Row {
    name: &'static str,
    max_work_group_size: u32,
    /// `None` where the size differs between kernels.
    sub_group_size: Option<u32>,
    local_memory: u64,
    global_memory: u64,
    /// The starts of the names of its optional extensions, among those of OpenCL C and of images.
    has: &'static [&'static str],
}

/// OpenCL 3.0 requires these of every device.
const REQUIRED: [&str; 3] =
    ["cl_khr_byte_addressable_store", "cl_khr_global_int32", "cl_khr_local_int32"];

const ROWS: [Row; 5] = [
    Row {
        name: "nvidia",
        max_work_group_size: 1024,
        sub_group_size: Some(32),
        local_memory: 48 << 10,
        global_memory: 4_093_509_632,
        has: &["cl_khr_3d_image_writes", "cl_khr_fp64", "cl_khr_int64"],
    },
    Row {
        name: "amd",
        max_work_group_size: 256,
        sub_group_size: Some(64),
        local_memory: 32 << 10,
        global_memory: 8_558_202_880,
        has: &[
            "cl_khr_3d_image_writes",
            "cl_khr_fp16",
            "cl_khr_fp64",
            "cl_khr_image2d_from_buffer",
            "cl_khr_int64",
        ],
    },
    Row {
        name: "intel",
        max_work_group_size: 512,
        sub_group_size: None,
        local_memory: 64 << 10,
        global_memory: 30_773_293_056,
        has: &[
            "cl_ext_float_atomics",
            "cl_intel",
            "cl_khr_3d_image_writes",
            "cl_khr_depth_images",
            "cl_khr_extended_bit_ops",
            "cl_khr_fp16",
            "cl_khr_image2d_from_buffer",
            "cl_khr_int64",
            "cl_khr_integer_dot_product",
            "cl_khr_subgroup_ballot",
            "cl_khr_subgroup_clustered",
            "cl_khr_subgroup_extended",
            "cl_khr_subgroup_non_uniform",
            "cl_khr_subgroup_shuffle",
        ],
    },
    Row {
        name: "mobile",
        max_work_group_size: 1024,
        sub_group_size: Some(16),
        local_memory: 32 << 10,
        global_memory: 8_055_664_640,
        has: &[
            "cl_khr_3d_image_writes",
            "cl_khr_depth_images",
            "cl_khr_fp16",
            "cl_khr_image2d_from_buffer",
            "cl_khr_int64",
            "cl_khr_subgroup_ballot",
            "cl_khr_subgroup_extended",
            "cl_khr_subgroup_non_uniform_vote",
            "cl_khr_subgroups",
        ],
    },
    Row {
        name: "minimum",
        max_work_group_size: 1,
        sub_group_size: Some(1),
        local_memory: 32 << 10,
        global_memory: 128 << 20,
        has: &[],
    },
];

impl DeviceProfile {
    pub fn named(name: &str) -> Result<DeviceProfile, String> {
        let Some(row) = ROWS.iter().find(|row| row.name == name) else {
            let names = ROWS.map(|row| row.name).join(", ");
            return Err(format!("`{name}` is not a built-in profile; those are {names}"));
        };
        let is_covered =
            |it: &&Extension| it.extends_language || it.name == "cl_khr_image2d_from_buffer";
        let has = |name: &str| row.has.iter().chain(&REQUIRED).any(|start| name.starts_with(start));
        let lacked = EXTENSIONS.iter().filter(is_covered).filter(|it| !has(it.name));
        let added = Extension::offered(&[Offered::OnRequest]).filter(|it| has(it.name));
        Ok(DeviceProfile {
            device_type: Some(DeviceType::Gpu),
            name: Some(format!("cacl interpreter ({name})")),
            max_work_group_size: Some(row.max_work_group_size),
            local_memory: Some(row.local_memory),
            global_memory: Some(row.global_memory),
            sub_group_size: row.sub_group_size,
            enable_extensions: added.map(|extension| extension.name.into()).collect(),
            disable_extensions: lacked.map(|extension| extension.name.into()).collect(),
        })
    }

    /// Whether a value that may be JSON, a path or a name has the form of a name.
    pub fn looks_like_name(text: &str) -> bool {
        text.chars().all(|c| c.is_alphanumeric() || c == '-')
    }
}
