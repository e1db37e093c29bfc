//! Builds, checks and installs OpenCL projects from one `ca.toml`, with no GPU and no driver.
//!
//! A Rust workspace gets `cargo xtask build | check | install` from an `xtask` package whose
//! whole `main.rs` is this:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     cacl::main()
//! }
//! ```

// The pipeline is cli, manifest, plan, build, check. `verbs` strings them together.
mod build;
mod check;
mod cli;
mod cmake;
mod debug;
mod depfile;
mod device;
mod error;
mod files;
mod github;
mod graph;
mod host;
mod import;
mod manifest;
mod os;
mod plan;
mod project;
mod replay;
mod resolve;
mod runtime;
mod setup;
mod stamp;
mod text;
mod toolchain_options;
mod verbs;

use std::process::ExitCode;

/// Runs the command line of this process, and returns its exit status.
pub fn main() -> ExitCode {
    host::jobserver::inherit();
    os::prepare_process();
    match verbs::dispatch(&cli::Cli::read()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error.print();
            ExitCode::from(error.status)
        }
    }
}
