//! The machine that cacl runs on: its compilers, packages, libraries and processes. It knows
//! nothing of manifests, plans or the command line.

mod borrowed;
mod cache;
mod default_tools;
pub mod descendants;
mod environment;
pub mod jobserver;
mod loadable;
pub mod loader;
mod module;
pub mod packages;
pub mod pkg_config;
mod platform;
pub mod process;
mod profile;
pub mod signals;
mod toolchain;

pub use borrowed::Borrowed;
pub use cache::{cache_dirs, is_writable};
pub use default_tools::default_tool;
pub use environment::Environment;
pub use loadable::{has_loader_token, loadable};
pub use module::Module;
pub use platform::{Os, Platform};
pub use profile::Profile;
pub use toolchain::{EXTRA_KERNEL_OPTIONS, Tool, Toolchain, make_program_absolute, split_words};

use camino::Utf8PathBuf;

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn find_program(name: &str) -> Option<Utf8PathBuf> {
    which::which(name).ok()?.try_into().ok()
}

pub fn cargo() -> Option<Utf8PathBuf> {
    variable("CARGO").and_then(|cargo| find_program(&cargo)).or_else(|| find_program("cargo"))
}
