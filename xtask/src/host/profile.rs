//! How far the project's targets are optimised.

use crate::error::{Error, Result};
use crate::manifest::Defines;
use crate::text;

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
    /// oneAPI Construction Kit's own: optimised, with assertions left on.
    ReleaseAssert,
    RelWithDebInfo,
    MinSizeRel,
}

impl Profile {
    pub fn choose(release: bool, defines: &Defines) -> Result<Self> {
        match defines.get("CMAKE_BUILD_TYPE").unwrap_or_default().to_lowercase().as_str() {
            _ if release => Ok(Profile::Release),
            "" | "debug" => Ok(Profile::Debug),
            "release" => Ok(Profile::Release),
            "releaseassert" => Ok(Profile::ReleaseAssert),
            "relwithdebinfo" => Ok(Profile::RelWithDebInfo),
            "minsizerel" => Ok(Profile::MinSizeRel),
            other => Err(Error::usage(format_args!("unknown CMAKE_BUILD_TYPE `{other}`")).help(
                text::suggest_or_list(
                    other,
                    &["Debug", "Release", "ReleaseAssert", "RelWithDebInfo", "MinSizeRel"],
                ),
            )),
        }
    }

    /// CMake has no type that optimises and keeps assertions.
    pub fn cmake_name(self) -> &'static str {
        ["Debug", "Release", "Release", "RelWithDebInfo", "MinSizeRel"][self as usize]
    }

    pub fn is_optimised(self) -> bool {
        self != Profile::Debug
    }
}
