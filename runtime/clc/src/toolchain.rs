//! Finds clang and its version from the file system alone, since starting it costs tens of
//! milliseconds.

use crate::{Error, install};
use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

const VERSIONS: RangeInclusive<u32> = 14..=40;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub clang: PathBuf,
    /// clang's major version.
    pub version: u32,
}

impl Toolchain {
    /// The clang that `CACL_CLANG` names, or else the newest on `PATH`.
    pub fn find() -> Result<Self, Error> {
        let path = search_path();
        let Some(name) = env::var_os("CACL_CLANG").filter(|name| !name.is_empty()) else {
            return Self::newest_in(&path).ok_or_else(install::missing_clang);
        };
        let wrong =
            |why| Error::MissingTool(format!("CACL_CLANG names `{}`, {why}", name.display()));
        let clang = program(&name, &path).ok_or_else(|| wrong("which is not a program"))?;
        Self::at(&clang).ok_or_else(|| wrong("which is not a clang of version 14 or later"))
    }

    fn newest_in(path: &OsStr) -> Option<Self> {
        let names = VERSIONS.map(|version| format!("clang-{version}"));
        names
            .chain(["clang".into()])
            .filter_map(|name| Self::at(&program(name, path)?))
            .max_by_key(|found| found.version)
    }

    fn at(clang: &Path) -> Option<Self> {
        let real = fs::canonicalize(clang).ok()?;
        let version = version_in_name(clang).or_else(|| version_of_headers(&real))?;
        VERSIONS.contains(&version).then(|| Toolchain { clang: clang.into(), version })
    }

    /// Changes when clang is replaced, or when any source file of this crate changes.
    pub fn fingerprint(&self) -> String {
        let stamp = fs::metadata(&self.clang).map(|file| (file.len(), file.modified().ok()));
        format!("{:?} {stamp:?} {}", self.clang, env!("CACL_CLC_HASH"))
    }
}

/// Services and test harnesses often run with no `PATH` at all.
pub(crate) fn search_path() -> OsString {
    let mut path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    // LLVM's installer for Windows leaves `PATH` alone, unless it is asked.
    if let Some(programs) = env::var_os("ProgramFiles").filter(|_| cfg!(windows)) {
        path.extend([";".into(), programs, r"\LLVM\bin".into()]);
    }
    path
}

pub(crate) fn program(name: impl AsRef<OsStr>, path: &OsStr) -> Option<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let found = which::which_in_all(name, Some(path), here).ok()?;
    // ccache and its like pose as clang, but can't be run as the front end.
    let is_launcher = |found: &PathBuf| {
        fs::canonicalize(found).is_ok_and(|real| {
            let launchers = ["ccache", "sccache", "distcc", "icecc"];
            launchers
                .iter()
                .any(|name| real.ends_with(format!("{name}{}", env::consts::EXE_SUFFIX)))
        })
    };
    let mut real = found.filter(|found| !is_launcher(found));
    std::path::absolute(real.next()?).ok()
}

fn version_in_name(clang: &Path) -> Option<u32> {
    let name = clang.file_stem()?.to_str()?;
    name.strip_prefix("clang-")?.parse().ok()
}

/// clang keeps its headers in `PREFIX/lib/clang/VERSION`.
fn version_of_headers(clang: &Path) -> Option<u32> {
    let prefix = clang.parent()?.parent()?;
    version_in_name(clang).or_else(|| {
        ["lib/clang", "lib64/clang"]
            .iter()
            .flat_map(|dir| fs::read_dir(prefix.join(dir)))
            .flatten()
            .filter_map(|dir| dir.ok()?.file_name().to_str()?.split('.').next()?.parse().ok())
            .max()
    })
}
