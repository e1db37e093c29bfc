//! Finds the libraries called `libOpenCL.so.1`: the ICD loader, and Intel's intercept layer.

use super::{find_program, variable};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Command;

pub const SONAME: &str = "libOpenCL.so.1";

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Intercept,
    OclIcd,
    Khronos,
    Unknown,
}

impl Flavour {
    /// Identifies a library by the names of the environment variables in its file. Loading it would
    /// load every driver too.
    pub fn of(library: &Utf8Path) -> Self {
        let text = files::read_output(library);
        let marks = [
            ("OpenCLFileName", Flavour::Intercept),
            ("OCL_ICD_PLATFORM_SORT", Flavour::OclIcd),
            ("OCL_ICD_FILENAMES", Flavour::Khronos),
        ];
        marks
            .iter()
            .find(|(mark, _)| text.contains(mark))
            .map_or(Flavour::Unknown, |(_, flavour)| *flavour)
    }

    pub fn describe(self) -> &'static str {
        ["Intel's intercept layer", "ocl-icd", "Khronos's loader", "not a known loader"]
            [self as usize]
    }
}

/// Whether a library has a variable's or a function's name in it, and so knows that feature.
pub fn mentions(library: &Utf8Path, name: &str) -> bool {
    files::read_output(library).contains(name)
}

/// In the order in which the dynamic linker would try them.
pub fn candidates() -> impl Iterator<Item = Utf8PathBuf> {
    let path = variable("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path: Vec<_> = path
        .split(':')
        .filter_map(|directory| files::absolute(&Utf8Path::new(directory).join(SONAME)).ok())
        .collect();
    on_path
        .into_iter()
        .chain(cfg!(unix).then_some(in_linker_cache).into_iter().flat_map(|list| list()))
        .filter(|path| path.is_file())
}

fn in_linker_cache() -> Vec<Utf8PathBuf> {
    let listing = Command::new("/sbin/ldconfig")
        .arg("-p")
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let entries = listing.lines().filter(|line| line.split_whitespace().next() == Some(SONAME));
    let cached = entries.filter_map(|line| Some(line.split_once(" => ")?.1.into()));
    cached.chain([Utf8Path::new("/usr/lib").join(SONAME)]).collect()
}

pub fn real_loaders() -> impl Iterator<Item = Utf8PathBuf> {
    candidates().filter(|path| Flavour::of(path) != Flavour::Intercept)
}

/// The layer on the library path, or else the one that was installed with `cliloader`.
pub fn intercept_layer() -> Option<Utf8PathBuf> {
    let prefix =
        find_program("cliloader").map(|program| files::parent(files::parent(&program)).to_owned());
    let installed =
        prefix.iter().flat_map(|prefix| ["lib", "lib64"].map(|lib| prefix.join(lib).join(SONAME)));
    candidates().chain(installed).find(|path| Flavour::of(path) == Flavour::Intercept)
}
