//! Finds clang and `llvm-spirv` from the file system alone: starting either costs tens of
//! milliseconds.

use crate::{Error, Tool, install};
use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

const VERSIONS: RangeInclusive<u32> = 14..=40;
/// The first release whose SPIR-V back end is built by default.
const FIRST_WITH_BACK_END: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub clang: PathBuf,
    /// Without it clang's own back end writes the SPIR-V, which is more often invalid.
    pub llvm_spirv: Option<PathBuf>,
    /// clang's major version.
    pub version: u32,
}

impl Toolchain {
    /// What `CACL_CLANG` and `CACL_LLVM_SPIRV` name, or else the best on `PATH`.
    pub fn find() -> Result<Self, Error> {
        let path = search_path();
        let chosen = |variable: &str| {
            let name = env::var_os(variable).filter(|name| !name.is_empty());
            let found = name.map(|name| {
                program(&name, &path).ok_or_else(|| {
                    let name = name.display();
                    Error::MissingTool(format!("{variable} names `{name}`, which is not a program"))
                })
            });
            found.transpose()
        };
        let mut toolchain = match chosen("CACL_CLANG")? {
            Some(clang) => Self::around(&clang, &path).ok_or_else(|| {
                let clang = clang.display();
                Error::MissingTool(format!("CACL_CLANG names `{clang}`, which is not a clang"))
            })?,
            None => Self::best_in(&path).ok_or_else(|| install::missing(Tool::Compiler))?,
        };
        toolchain.llvm_spirv = chosen("CACL_LLVM_SPIRV")?.or(toolchain.llvm_spirv);
        match toolchain.is_complete() {
            true => Ok(toolchain),
            false => Err(install::missing(Tool::Compiler)),
        }
    }

    /// The newest clang with its own `llvm-spirv`, or else the newest clang.
    fn best_in(path: &OsStr) -> Option<Self> {
        let names = VERSIONS.map(|version| format!("clang-{version}"));
        names
            .chain(["clang".into()])
            .filter_map(|name| Self::around(&program(name, path)?, path))
            .max_by_key(|found| (found.llvm_spirv.is_some(), found.version))
    }

    fn around(clang: &Path, path: &OsStr) -> Option<Self> {
        let real = fs::canonicalize(clang).ok()?;
        let version = version_in_name(clang).or_else(|| version_of_headers(&real))?;
        let versioned = format!("llvm-spirv-{version}");
        let llvm_spirv = program(&versioned, path)
            .or_else(|| program(real.with_file_name(&versioned), path))
            .or_else(|| program(real.with_file_name("llvm-spirv"), path));
        VERSIONS.contains(&version).then(|| Toolchain { clang: clang.into(), llvm_spirv, version })
    }

    fn is_complete(&self) -> bool {
        self.llvm_spirv.is_some() || self.version >= FIRST_WITH_BACK_END
    }

    /// Changes when either program is replaced.
    pub fn fingerprint(&self) -> String {
        let stamp = |tool: &PathBuf| fs::metadata(tool).map(|m| (m.len(), m.modified().ok()));
        let tools = [&self.clang].into_iter().chain(&self.llvm_spirv);
        tools.map(|t| format!("{t:?} {:?};", stamp(t))).collect()
    }
}

/// Services and test harnesses often run with no `PATH` at all.
pub(crate) fn search_path() -> OsString {
    env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into())
}

pub(crate) fn program(name: impl AsRef<OsStr>, path: &OsStr) -> Option<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let found = which::which_in_all(name, Some(path), here).ok()?;
    // ccache and its like pose as clang, but can't be run as the front end.
    let is_launcher = |found: &PathBuf| {
        fs::canonicalize(found).is_ok_and(|real| {
            let launchers = ["ccache", "sccache", "distcc", "icecc"];
            launchers.iter().any(|name| real.ends_with(name))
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
