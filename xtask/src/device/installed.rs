//! The drivers that the machine's loaders find, given their environment variables.

use crate::host::variable;
use crate::{files, os};
use camino::{Utf8Path, Utf8PathBuf};

const DEFAULT_VENDORS: &str = "/etc/OpenCL/vendors";

/// How a loader is told of a driver.
#[derive(Clone, PartialEq)]
pub enum Entry {
    IcdFile(Utf8PathBuf),
    /// A path, or a name for the dynamic linker to look up.
    Library(Utf8PathBuf),
}

/// What `OCL_ICD_VENDORS` names, if that is not a directory. ocl-icd then loads that one driver,
/// and Khronos's loader none.
pub fn lone_vendor() -> Option<Entry> {
    let named = Utf8PathBuf::from(variable("OCL_ICD_VENDORS")?);
    // ocl-icd looks for a bare file name among the installed ones first.
    let installed = vendors_dir().join(&named);
    match named.extension() {
        _ if named.is_dir() => None,
        Some("icd") if !files::has_separator(named.as_str()) && installed.is_file() => {
            Some(Entry::IcdFile(installed))
        }
        Some("icd") => Some(Entry::IcdFile(named)),
        _ => Some(Entry::Library(named)),
    }
}

fn vendors_dir() -> Utf8PathBuf {
    variable("OPENCL_VENDOR_PATH").unwrap_or(DEFAULT_VENDORS.into()).into()
}

pub fn icd_files_in(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    files::entries(directory).into_iter().filter(|path| path.extension() == Some("icd")).collect()
}

/// The libraries of `OCL_ICD_FILENAMES`.
pub fn listed_libraries() -> Vec<Entry> {
    let list = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    list.split(if cfg!(windows) { ';' } else { ':' })
        .filter(|name| !name.is_empty())
        .map(|name| Entry::Library(name.into()))
        .collect()
}

/// All that either loader would try.
pub fn all() -> Vec<Entry> {
    // Windows' loader reads no `.icd` file.
    if cfg!(windows) {
        let registered = os::registered_drivers().into_iter().map(|it| Entry::Library(it.into()));
        return listed_libraries().into_iter().chain(registered).collect();
    }
    let in_directory = || {
        let directory = variable("OCL_ICD_VENDORS").map_or_else(vendors_dir, Into::into);
        icd_files_in(&directory).into_iter().map(Entry::IcdFile).collect()
    };
    [listed_libraries(), lone_vendor().map_or_else(in_directory, |entry| vec![entry])].concat()
}
