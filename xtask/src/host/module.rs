//! What a target needs in order to use a library that its own project does not build.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Module {
    pub compile: Vec<String>,
    pub c_flags: Vec<String>,
    pub cxx_flags: Vec<String>,
    /// The oldest C++ that its headers compile as, if that is later than C++17.
    pub cxx_standard: Option<u32>,
    pub link: Vec<String>,
    /// Files to build before compiling, such as generated headers.
    pub before_compiling: Vec<Utf8PathBuf>,
    /// Files to build before linking.
    pub link_inputs: Vec<Utf8PathBuf>,
    /// It needs the C++ library.
    pub has_cxx: bool,
    /// It needs OpenCL, which `link` leaves out because the link mode provides it.
    pub uses_opencl: bool,
}
