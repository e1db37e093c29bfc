//! The limits that the device reports and enforces, and how a profile changes them.

use super::features::Features;
use crate::os;
use cacl_protocol::{DeviceProfile, DeviceType};
use opencl_sys::*;

const MAX_WORK_GROUP_SIZE: u32 = DeviceProfile::MAX_WORK_GROUP_SIZE;
const SUB_GROUP_SIZE: u32 = 32;
/// With `cl_intel_subgroups`, for kernels that do not call its functions and for those that do.
/// OpenCV's softmax takes the first for granted, and CLBlast's GEMM the second.
const INTEL_SUB_GROUP_SIZES: [u32; 2] = [16, 8];
const LOCAL_MEMORY: u64 = 256 << 10;
/// Of every buffer, sub-buffer and SVM allocation, in bytes: the size of a `long16`.
pub const BASE_ALIGNMENT: usize = 128;
pub const MAX_PARAMETER_SIZE: usize = 4096;
pub const MAX_GLOBAL_VARIABLE_SIZE: usize = 16 << 20;
pub const IMAGE_2D_MAX: usize = 16384;
pub const IMAGE_3D_MAX: usize = 2048;
pub const IMAGE_ARRAY_MAX: usize = 2048;
pub const IMAGE_BUFFER_MAX: usize = 1 << 24;

/// All that a device profile can change.
#[derive(Clone)]
pub struct Limits {
    pub device_type: cl_device_type,
    pub name: String,
    pub work_group_size: usize,
    pub local_memory: u64,
    pub global_memory: u64,
    pub allocation: u64,
    pub sub_group_size: u32,
    /// For a kernel that uses Intel's sub-group functions.
    pub intel_sub_group_size: u32,
    pub features: Features,
}

impl Limits {
    pub fn new(profile: &DeviceProfile) -> Limits {
        let default_memory = || (os::physical_memory() / 2).min(8 << 30);
        let global_memory = profile.global_memory.unwrap_or_else(default_memory);
        let group_size = profile.max_work_group_size.unwrap_or(MAX_WORK_GROUP_SIZE);
        let features = Features::new(profile);
        let [sub_group_size, intel_sub_group_size] = match profile.sub_group_size {
            Some(size) => [size; 2],
            None if features.has("cl_intel_subgroups") => INTEL_SUB_GROUP_SIZES,
            None => [SUB_GROUP_SIZE; 2],
        };
        Limits {
            device_type: match profile.device_type.unwrap_or(DeviceType::Cpu) {
                DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
                DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
                DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
            },
            name: profile.name.as_deref().unwrap_or("cacl interpreter").into(),
            work_group_size: group_size as usize,
            local_memory: profile.local_memory.unwrap_or(LOCAL_MEMORY),
            global_memory,
            // The specification's minimum, which is also what most GPUs offer.
            allocation: (global_memory / 4).max(32 << 20).min(global_memory),
            sub_group_size,
            intel_sub_group_size,
            features,
        }
    }

    pub fn preferred_multiple(&self) -> usize {
        self.work_group_size.min(self.sub_group_size as usize)
    }
}
