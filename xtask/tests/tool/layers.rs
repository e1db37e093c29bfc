//! Imports go one way, and what is particular to an operating system stays in the `os` modules.

use crate::sandbox::repository;
use std::fs;
use std::path::{Path, PathBuf};

/// The Rust files below a directory, without the tests.
fn sources(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| match path.is_dir() {
        true if ["tests", "target"].iter().any(|name| path.ends_with(name)) => Vec::new(),
        true => sources(&path),
        false => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    };
    paths.flat_map(below).collect()
}

/// The first name of each path that starts with `crate::`, also in `crate::{a, b::c}`.
fn imported_modules(text: &str) -> Vec<&str> {
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|path| path.trim().split(|c: char| !c.is_alphabetic() && c != '_').next())
        .collect()
}

#[test]
fn host_and_os_import_only_what_lies_below_them() {
    let below_host = ["depfile", "error", "files", "host", "os", "stamp", "text"];
    for (module, allowed) in
        [("xtask/src/host", &below_host[..]), ("xtask/src/os", &[]), ("runtime/src/os", &[])]
    {
        for file in sources(&repository().join(module)) {
            for import in imported_modules(&fs::read_to_string(&file).unwrap()) {
                assert!(allowed.contains(&import), "{} imports `{import}`", file.display());
            }
        }
    }
}

#[test]
fn only_the_os_modules_call_the_system_directly() {
    let files = ["xtask/src", "runtime", "checks"].map(|it| sources(&repository().join(it)));
    let is_os = |file: &Path| file.ancestors().any(|directory| directory.ends_with("src/os"));
    for file in files.concat().into_iter().filter(|file| !is_os(file)) {
        let text = fs::read_to_string(&file).unwrap();
        for name in
            ["libc::", "os::unix", "os::windows", "rustix::", "signal_hook::", "windows_sys::"]
        {
            assert!(!text.contains(name), "{} uses `{name}`", file.display());
        }
    }
}
