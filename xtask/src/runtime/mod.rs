//! Where the compiled runtime is kept. Build directories copy it from there, so it is compiled
//! at most once for each machine and version.

mod bundle;
mod compile;
mod sources;

pub use compile::{exported_names, shared_library_flags, system_libraries};

use crate::error::{Error, Result};
use crate::host::{self, Os, Platform, Toolchain};
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::fs;

/// The default version in the library's file name, which follows its C ABI and not cacl's releases.
pub const LIBRARY_VERSION: &str = "1.0";
pub const SONAME: &str = "libCL.so.1";
pub const DLL: &str = "CL.dll";
/// Says which runtime a store, or an unpacked archive, holds.
pub const ID_FILE: &str = "share/cacl/runtime-id";

/// A directory that holds a compiled runtime, laid out as an install prefix.
pub struct Store {
    pub directory: Utf8PathBuf,
    platform: Platform,
    id: String,
    origin: Origin,
}

enum Origin {
    /// `CACL_RUNTIME_DIR`, which is used as it is.
    Given,
    /// Built from the sources in cacl's own repository.
    Checkout(Checkout),
    /// Built from the sources that are embedded in this program.
    Bundle,
}

pub struct Checkout {
    pub root: &'static Utf8Path,
    pub target_dir: &'static Utf8Path,
}

impl Checkout {
    /// cacl's own repository, if this program runs from where Cargo built it there.
    pub fn find() -> Option<Self> {
        option_env!("CARGO_PRIMARY_PACKAGE")?;
        let root = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
        // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out.
        let target_dir = Utf8Path::new(env!("OUT_DIR")).ancestors().nth(4)?;
        let in_place = files::current_exe().ok()?.starts_with(files::real(target_dir).ok()?);
        (in_place && root.join("runtime/Cargo.toml").exists())
            .then_some(Checkout { root, target_dir })
    }

    /// Changes when a source of the runtime does, and costs one `stat` for each.
    fn fingerprint(&self) -> String {
        let parts = sources::parts_of_repository(self.root.as_std_path());
        let sources = parts.and_then(sources::files).unwrap_or_default();
        let stamp =
            |path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
        format!(
            "{:016x}",
            text::hash(sources.iter().map(|path| (path, stamp(path))).collect::<Vec<_>>())
        )
    }
}

pub fn bundle_id(platform: &Platform) -> String {
    format!("{}-{}-{}", env!("CARGO_PKG_VERSION"), env!("CACL_BUNDLE_HASH"), platform.triple)
}

impl Store {
    pub fn locate(platform: &Platform) -> Result<Self> {
        match host::variable("CACL_RUNTIME_DIR") {
            Some(directory) => Ok(Store {
                directory: files::absolute(directory.as_ref())?,
                platform: platform.clone(),
                id: String::new(),
                origin: Origin::Given,
            }),
            None => Store::locate_own(platform),
        }
    }

    /// The first place that has this program's own runtime, or where it can be built.
    pub fn locate_own(platform: &Platform) -> Result<Self> {
        let id = bundle_id(platform);
        let bundled = |directory: Utf8PathBuf| Store {
            directory,
            platform: platform.clone(),
            id: id.clone(),
            origin: Origin::Bundle,
        };
        let archive = bundled(files::parent(files::parent(&files::current_exe()?)).into());
        if archive.is_ready() {
            return Ok(archive);
        }
        let in_checkout = Checkout::find().map(|checkout| Store {
            directory: checkout.target_dir.join("cacl-runtime").join(&platform.triple),
            platform: platform.clone(),
            id: checkout.fingerprint(),
            origin: Origin::Checkout(checkout),
        });
        let cached = host::cache_dirs().map(|cache| bundled(cache.join("runtime").join(&id)));
        let found = in_checkout
            .into_iter()
            .chain(cached)
            .find(|store| store.is_ready() || host::is_writable(&store.directory));
        found.ok_or_else(|| {
            Error::failed("there is nowhere to keep the runtime")
                .help("set XDG_CACHE_HOME to a writable directory".to_owned())
        })
    }

    pub fn archive(&self) -> Utf8PathBuf {
        self.directory.join(if self.platform.is_msvc() {
            "lib/CL_static.lib"
        } else {
            "lib/libCL.a"
        })
    }

    pub fn shared_library(&self) -> Utf8PathBuf {
        match self.platform.os {
            Os::Windows => self.directory.join("bin").join(DLL),
            _ => self.directory.join("lib").join(self.platform.shared_library("CL", None)),
        }
    }

    /// Only Windows has one.
    pub fn import_library(&self) -> Utf8PathBuf {
        self.directory.join("lib").join(self.platform.import_library("CL"))
    }

    pub fn is_ready(&self) -> bool {
        let is_current =
            || fs::read(self.directory.join(ID_FILE)).is_ok_and(|id| id == self.id.as_bytes());
        (matches!(self.origin, Origin::Given) || is_current()) && self.archive().exists()
    }

    pub fn prepare(&self, toolchain: &Toolchain, jobs: usize) -> Result {
        if self.is_ready() {
            return Ok(());
        }
        let checkout = match &self.origin {
            Origin::Given => {
                return Err(Error::usage(format_args!(
                    "CACL_RUNTIME_DIR has no runtime: {} does not exist",
                    self.archive()
                )));
            }
            Origin::Checkout(checkout) => Some(checkout),
            Origin::Bundle => None,
        };
        let _lock = files::lock(&self.directory.join("lock"), "the runtime")?;
        if !self.is_ready() {
            eprintln!("building the OpenCL runtime, once, into {}", self.directory);
            files::remove(&self.directory.join(ID_FILE))?;
            compile::compile(self, checkout, toolchain, jobs)?;
            files::write(&self.directory.join(ID_FILE), &self.id)?;
        }
        Ok(())
    }
}
