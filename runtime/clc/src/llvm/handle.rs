//! OpenCL's opaque types, such as images, in both of the ways that clang writes them.

use spirv::{AccessQualifier, Dim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Image(Image),
    Sampler,
    Event,
    DeviceEvent,
    Queue,
    ReserveId,
    Pipe(AccessQualifier),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub dim: Dim,
    pub is_depth: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub access: AccessQualifier,
}

impl Handle {
    /// Up to clang 16, a handle is a pointer to a struct such as `opencl.image2d_ro_t`.
    pub(super) fn from_struct(name: &str) -> Option<Handle> {
        Some(match name.strip_prefix("opencl.")?.strip_suffix("_t")? {
            "sampler" => Handle::Sampler,
            "event" => Handle::Event,
            "clk_event" => Handle::DeviceEvent,
            "queue" => Handle::Queue,
            "reserve_id" => Handle::ReserveId,
            "pipe_ro" => Handle::Pipe(AccessQualifier::ReadOnly),
            "pipe_wo" => Handle::Pipe(AccessQualifier::WriteOnly),
            other => Handle::Image(Image::from_name(other)?),
        })
    }

    /// From clang 17, it is a type such as `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)`,
    /// whose numbers are the operands of the SPIR-V type.
    pub(super) fn from_target_type(name: &str, numbers: &[u32]) -> Option<Handle> {
        Some(match (name.strip_prefix("spirv.")?, numbers) {
            ("Sampler", _) => Handle::Sampler,
            ("Event", _) => Handle::Event,
            ("DeviceEvent", _) => Handle::DeviceEvent,
            ("Queue", _) => Handle::Queue,
            ("ReserveId", _) => Handle::ReserveId,
            ("Pipe", &[access]) => Handle::Pipe(AccessQualifier::from_u32(access)?),
            ("Image", &[dim, depth, arrayed, multisampled, _sampled, _format, access]) => {
                Handle::Image(Image {
                    dim: Dim::from_u32(dim)?,
                    is_depth: depth == 1,
                    is_arrayed: arrayed == 1,
                    is_multisampled: multisampled == 1,
                    access: AccessQualifier::from_u32(access)?,
                })
            }
            _ => return None,
        })
    }
}

impl Image {
    /// Reads a name such as `image2d_array_depth_ro`.
    pub fn from_name(name: &str) -> Option<Image> {
        let has = |word| name.split('_').any(|part| part == word);
        Some(Image {
            dim: match name.split('_').next()? {
                "image1d" if has("buffer") => Dim::DimBuffer,
                "image1d" => Dim::Dim1D,
                "image2d" => Dim::Dim2D,
                "image3d" => Dim::Dim3D,
                _ => return None,
            },
            is_depth: has("depth"),
            is_arrayed: has("array"),
            is_multisampled: has("msaa"),
            access: match name.rsplit('_').next()? {
                "ro" => AccessQualifier::ReadOnly,
                "wo" => AccessQualifier::WriteOnly,
                "rw" => AccessQualifier::ReadWrite,
                _ => return None,
            },
        })
    }

    /// How many sizes it has: width, height, depth and number of layers, as far as they apply.
    pub fn axes(self) -> u32 {
        let dimensions = match self.dim {
            Dim::Dim3D => 3,
            Dim::Dim2D => 2,
            _ => 1,
        };
        dimensions + u32::from(self.is_arrayed)
    }
}
