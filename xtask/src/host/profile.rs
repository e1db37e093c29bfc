//! How far the project's targets are optimised.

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
    /// CMake has no type that optimises and keeps assertions.
    pub fn cmake_name(self) -> &'static str {
        ["Debug", "Release", "Release", "RelWithDebInfo", "MinSizeRel"][self as usize]
    }

    pub fn is_optimised(self) -> bool {
        self != Profile::Debug
    }
}
