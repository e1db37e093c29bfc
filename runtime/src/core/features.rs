//! The extensions and optional OpenCL C features that a device has under its profile.

use cacl_protocol::DeviceProfile;
use cacl_protocol::extensions::{self, EXTENSIONS, Extension, FEATURES};
use opencl_sys::{cl_version, make_version};

pub const FEATURE_VERSION: cl_version = make_version(3, 0, 0);

/// An entry of `CL_DEVICE_EXTENSIONS_WITH_VERSION`.
pub fn name_and_version(extension: &Extension) -> (&'static str, cl_version) {
    let [major, minor, patch] = extension.version;
    (extension.name, make_version(major, minor, patch))
}

#[derive(Clone)]
pub struct Features {
    /// Of the extensions and of the features, as the compiler takes them.
    pub names: Vec<&'static str>,
}

impl Features {
    pub fn new(profile: &DeviceProfile) -> Features {
        let kept = EXTENSIONS.iter().filter(|extension| profile.offers(extension));
        let mut names = kept.map(|extension| extension.name).chain(all_features()).collect();
        extensions::remove_unmet(&mut names);
        Features { names }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static Extension> {
        EXTENSIONS.iter().filter(|extension| self.has(extension.name))
    }

    pub fn language(&self) -> impl Iterator<Item = &'static str> {
        all_features().filter(|name| self.has(name))
    }
}

fn all_features() -> impl Iterator<Item = &'static str> {
    let of_extensions = EXTENSIONS.iter().flat_map(|extension| extension.features);
    FEATURES.iter().map(|feature| feature.name).chain(of_extensions.copied())
}
