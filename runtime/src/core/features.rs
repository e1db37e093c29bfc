//! The device's extensions and optional OpenCL C features.

use cacl_protocol::{EXTENSIONS, PLATFORM_EXTENSIONS};
use opencl_sys::{cl_version, make_version};

/// The compiler's features that belong to no extension. Sub-groups are among them, because
/// `cl_khr_subgroups` also promises that they progress independently.
fn untied_features() -> impl Iterator<Item = &'static str> {
    let is_tied = |name: &str| EXTENSIONS.iter().any(|(_, feature)| *feature == Some(name));
    let names = cacl_clc::ALL_EXTENSIONS.iter().copied();
    names.filter(move |name| name.starts_with("__opencl_c_") && !is_tied(name))
}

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
