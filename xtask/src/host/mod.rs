//! The machine that cacl runs on: its compilers, packages, libraries and processes.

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
pub mod terminal;
mod toolchain;

pub use cache::{cache_dirs, is_writable};
pub use environment::Environment;
pub use loadable::{has_loader_token, loadable};
pub use module::Module;
pub use platform::{Os, Platform};
pub use profile::Profile;
pub use toolchain::{Tool, Toolchain, split_words};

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

pub fn user_id() -> u32 {
    // SAFETY: geteuid has no preconditions and cannot fail.
    unsafe { libc::geteuid() }
}
