//! One recorded launch: its range, its arguments, and its memory before and after.

use super::{Digest, Element};
use crate::DeviceProfile;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Launch {
    pub kernel: String,
    /// The test that enqueued it, or else the command line of its process.
    pub origin: String,
    /// Of a [`Program`](super::Program) as JSON.
    pub program: Digest,
    /// Present if the program has variables in global memory. Launches with the same instance share
    /// those variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceProfile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<u64>,
    /// These three have an item for each dimension.
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    /// Absent if the application left the choice to the driver.
    pub local: Option<Vec<usize>>,
    pub arguments: Vec<Argument>,
    pub memory: Vec<Block>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: Option<String>,
    /// As OpenCL C spells it.
    #[serde(rename = "type")]
    pub type_name: String,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Value {
    /// A scalar, a vector or a struct.
    Bytes(#[serde(with = "hex")] Vec<u8>),
    Null,
    /// This many bytes of local memory.
    Local(usize),
    Sampler(Sampler),
    Pointer(Pointer),
    Image(Image),
}

/// With OpenCL's codes for the modes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: u32,
    pub filter: u32,
}

/// What kernels may do to some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// A buffer, a sub-buffer or a pointer into SVM.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pointer {
    /// An index into the launch's `memory`.
    pub block: usize,
    pub offset: usize,
    /// From `offset` to the end of the buffer.
    pub size: usize,
    pub access: Access,
    /// The parameter points to `const` or `constant` memory.
    #[serde(rename = "const")]
    pub is_const: bool,
    /// Absent if the program does not say.
    pub element: Option<Element>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Image {
    pub block: usize,
    pub offset: usize,
    pub access: Access,
    pub kind: ImageKind,
    /// OpenCL's codes.
    pub channel_order: u32,
    pub channel_type: u32,
    pub texel_size: usize,
    /// In texels. An array's layers follow its last dimension, and an unused dimension is 1.
    pub size: [usize; 3],
    /// Bytes from one texel to the next in the second dimension, and in the third.
    pub pitches: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    #[serde(rename = "1d-buffer")]
    Buffer,
    #[serde(rename = "1d")]
    One,
    #[serde(rename = "1d-array")]
    OneArray,
    #[serde(rename = "2d")]
    Two,
    #[serde(rename = "2d-array")]
    TwoArray,
    #[serde(rename = "3d")]
    Three,
}

/// An unbroken piece of memory. Arguments that overlap lie in one block, and no two blocks overlap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub size: usize,
    /// Where it was, if pointers in memory may lead to it: SVM, USM, or a buffer with a device address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    pub before: Contents,
    /// Absent if the launch never ended.
    pub after: Option<Contents>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contents {
    pub data: Digest,
    /// Of a mask with a bit for each byte, lowest first, which is 1 if nothing has written that byte.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unset: Option<Digest>,
}

impl Value {
    /// The block that it lies in.
    pub fn block(&self) -> Option<usize> {
        match self {
            Value::Pointer(Pointer { block, .. }) | Value::Image(Image { block, .. }) => {
                Some(*block)
            }
            _ => None,
        }
    }
}

impl Image {
    /// Where each row of texels lies in the block.
    pub fn rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let Image { offset, texel_size, size: [width, height, depth], pitches, .. } = *self;
        let slices = (0..depth).map(move |z| offset + z * pitches[1]);
        let starts = slices.flat_map(move |slice| (0..height).map(move |y| slice + y * pitches[0]));
        starts.map(move |start| start..start + width * texel_size)
    }
}
