//! The built-in device profiles. `docs/portability.md` gives the source of each one's figures.

use crate::{DeviceProfile, DeviceType};

struct Row {
    name: &'static str,
    max_work_group_size: u32,
    sub_group_size: u32,
    local_memory: u64,
    global_memory: u64,
    /// The extensions of OpenCL C and of images that the device lacks, without `cl_khr_`.
    lacks: &'static [&'static str],
}

const ROWS: [Row; 5] = [
    Row {
        name: "nvidia",
        max_work_group_size: 1024,
        sub_group_size: 32,
        local_memory: 48 << 10,
        global_memory: 4_093_509_632,
        lacks: &["fp16", "depth_images", "image2d_from_buffer"],
    },
    Row {
        name: "amd",
        max_work_group_size: 256,
        sub_group_size: 64,
        local_memory: 32 << 10,
        global_memory: 8_558_202_880,
        lacks: &["depth_images"],
    },
    Row {
        name: "intel",
        max_work_group_size: 512,
        sub_group_size: 8,
        local_memory: 64 << 10,
        global_memory: 30_773_293_056,
        lacks: &["fp64"],
    },
    Row {
        name: "mobile",
        max_work_group_size: 1024,
        sub_group_size: 16,
        local_memory: 32 << 10,
        global_memory: 8_055_664_640,
        lacks: &["fp64"],
    },
    Row {
        name: "minimum",
        max_work_group_size: 1,
        sub_group_size: 1,
        local_memory: 32 << 10,
        global_memory: 128 << 20,
        lacks: &[
            "fp16",
            "fp64",
            "int64_base_atomics",
            "int64_extended_atomics",
            "3d_image_writes",
            "depth_images",
            "image2d_from_buffer",
        ],
    },
];

impl DeviceProfile {
    pub fn named(name: &str) -> Result<DeviceProfile, String> {
        let Some(row) = ROWS.iter().find(|row| row.name == name) else {
            let names = ROWS.map(|row| row.name).join(", ");
            return Err(format!("`{name}` is not a built-in profile; those are {names}"));
        };
        Ok(DeviceProfile {
            device_type: Some(DeviceType::Gpu),
            name: Some(format!("cacl interpreter ({name})")),
            max_work_group_size: Some(row.max_work_group_size),
            local_memory: Some(row.local_memory),
            global_memory: Some(row.global_memory),
            sub_group_size: Some(row.sub_group_size),
            disable_extensions: row.lacks.iter().map(|name| format!("cl_khr_{name}")).collect(),
        })
    }

    /// Whether a value that may be JSON, a path or a name has the form of a name.
    pub fn looks_like_name(text: &str) -> bool {
        text.chars().all(|c| c.is_alphanumeric() || c == '-')
    }
}
