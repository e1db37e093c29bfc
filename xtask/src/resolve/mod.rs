//! Asks the machine what a manifest wants to know: the results of probes, and where dependencies
//! are. The answers become plain data in the manifest, so the plan stays a pure function.

mod cmake;
mod git;
mod memo;
mod probe;

pub use cmake::{CmakeBuild, CmakePackage, CmakeTree};
pub use memo::Memo;
pub use probe::Probe;

use crate::error::Result;
use crate::host::{Module, Os, Platform, Toolchain, pkg_config};
use crate::plan::PRIVATE_DIR;
use crate::text::{self, words};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub struct Resolver<'a> {
    pub toolchain: &'a Toolchain,
    /// The directory that holds the lock.
    pub top_dir: &'a Utf8Path,
    pub build_dir: &'a Utf8Path,
    pub jobs: usize,
    /// Nothing may be fetched, nor written to the build directory.
    pub read_only: bool,
    pub is_quiet: bool,
    pub memo: &'a Memo,
}

/// A package of the system.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Found {
    pub module: Module,
    /// How the users of an installed library can find it again.
    pub pkg_config: Option<String>,
    pub cmake: Option<CmakePackage>,
}

impl Found {
    pub fn plain(module: Module) -> Self {
        Found { module, ..Found::default() }
    }
}

/// `threads` and `openmp`, which need no `[[dependency]]`.
pub fn built_in(name: &str, platform: &Platform) -> Option<Module> {
    let (compile, link) = match name.to_ascii_lowercase().as_str() {
        "threads" if platform.is_msvc() => (Vec::new(), Vec::new()),
        "threads" => (words!["-pthread"], words!["-pthread"]),
        "openmp" if platform.is_msvc() => (words!["/openmp"], Vec::new()),
        "openmp" if platform.os == Os::Mac => {
            (words!["-Xpreprocessor", "-fopenmp"], words!["-lomp"])
        }
        "openmp" => (words!["-fopenmp"], words!["-fopenmp"]),
        _ => return None,
    };
    Some(Module { compile, link, ..Module::default() })
}

/// A pkg-config request for a version as CMake spells it: `1.2`, `1.2...2` or `1.2...<2`.
pub fn with_version(module: &str, version: &str) -> String {
    match version.split_once("...") {
        None => format!("{module} >= {version}"),
        Some((least, most)) => match most.strip_prefix('<') {
            Some(most) => format!("{module} >= {least}, {module} < {most}"),
            None => format!("{module} >= {least}, {module} <= {most}"),
        },
    }
}

impl Resolver<'_> {
    /// `what` is left undone because of `read_only`.
    fn note_not_shown(&self, what: std::fmt::Arguments<'_>) {
        if !self.is_quiet {
            eprintln!("note: {what}, so its part of the build is not shown");
        }
    }

    /// Where a source dependency is built. `key` covers its source and its options.
    pub fn directory_for(&self, name: &str, key: u64) -> Utf8PathBuf {
        let name = format!("{}-{:08x}", text::c_identifier(name), key as u32);
        self.build_dir.join(PRIVATE_DIR).join("dependencies").join(name)
    }

    /// Tries pkg-config, then CMake. The inner error says why neither has the package.
    pub fn find(
        &self,
        name: &str,
        module: Option<&str>,
        package: Option<&CmakePackage>,
        is_optional: bool,
    ) -> Result<Result<Found, String>> {
        let is_bare = module == Some(name) && package.is_some_and(|package| package.name == name);
        if let Some(module) = built_in(name, &self.toolchain.platform).filter(|_| is_bare) {
            let works = !is_optional || self.probe(&[&Probe::of_built_in(name, &module)])?[0];
            let cause = || format!("the compiler does not support {name}");
            return Ok(works.then(|| Found::plain(module)).ok_or_else(cause));
        }
        let mut causes = Vec::new();
        if let Some(name) = module {
            match pkg_config::query(name) {
                Ok(module) => {
                    return Ok(Ok(Found { module, pkg_config: Some(name.into()), cmake: None }));
                }
                Err(cause) => causes.push(cause.trim_end().to_owned()),
            }
        }
        match package.map(|package| self.find_package(package, is_optional)).transpose()? {
            Some(Ok(found)) => return Ok(Ok(found)),
            Some(Err(cause)) => causes.push(cause),
            None => {}
        }
        Ok(Err(causes.join("\n")))
    }
}
