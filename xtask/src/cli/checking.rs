//! The flags of the verbs that run programs on a device: `check`, `run`, `env` and `devices`.

use super::path;
use crate::check::Shard;
use crate::manifest::{ByteOrder, DeviceKind, QueueMode, Version};
use cacl_protocol::Kinds;
use camino::Utf8PathBuf;
use clap::Args;

/// What checks run on and look for.
#[derive(Args, Default)]
pub struct Conditions {
    /// Use another vendor's driver, given as its .icd file or library; check takes several
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub icd: Vec<Utf8PathBuf>,
    /// Kinds of kernel bug to look for, separated by commas, or `all`
    #[arg(long, value_name = "KINDS")]
    pub detect: Vec<Kinds>,
    /// Fail on these advisory kinds too: api-error, leak
    #[arg(long, value_name = "KINDS")]
    pub fail_on: Vec<Kinds>,
}

#[derive(Args)]
pub struct EnvironmentArgs {
    #[command(flatten)]
    pub conditions: Conditions,
    /// Take the variables and settings of this check
    #[arg(long, value_name = "NAME")]
    pub check: Option<String>,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Checks, groups or patterns; the default run if there are none
    pub names: Vec<String>,
    /// Leave out a check, a group or a pattern
    #[arg(long, value_name = "NAME")]
    pub exclude: Vec<String>,
    #[command(flatten)]
    pub conditions: Conditions,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub junit: Option<Utf8PathBuf>,
    /// Write a JSON report
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub json: Option<Utf8PathBuf>,
    /// Write the kernels' line and branch coverage in lcov's format
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub coverage: Option<Utf8PathBuf>,
    /// Run part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Balance shards by the times in an earlier --json report; may be repeated
    #[arg(long, value_name = "FILE", requires = "shard", value_parser = path)]
    pub durations: Vec<Utf8PathBuf>,
    /// For checks that have no time-out of their own
    #[arg(long, value_name = "SECONDS", value_parser = crate::manifest::parse_seconds)]
    pub timeout: Option<std::time::Duration>,
    /// For checks that have no number of retries of their own
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// Start no more checks after one fails
    #[arg(long)]
    pub fail_fast: bool,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub environment: EnvironmentArgs,
    /// Write the kernels' line and branch coverage in lcov's format
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub coverage: Option<Utf8PathBuf>,
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct DevicesArgs {
    /// List this driver's devices, given as its .icd file or library; may be repeated
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub icd: Vec<Utf8PathBuf>,
    /// Add the devices of the machine's installed drivers
    #[arg(long)]
    pub system: bool,
    /// Any of these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub kinds: Vec<DeviceKind>,
    /// All of these extensions
    #[arg(long, visible_alias = "extension", value_name = "NAME", value_delimiter = ',')]
    pub extensions: Vec<String>,
    /// This byte order
    #[arg(long, value_name = "ORDER")]
    pub byte_order: Option<ByteOrder>,
    /// All of these queue modes
    #[arg(long, value_name = "MODE", value_delimiter = ',')]
    pub queue: Vec<QueueMode>,
    /// Sharing with OpenGL
    #[arg(long)]
    pub gl_sharing: bool,
    /// At least this version of OpenCL
    #[arg(long, value_name = "MAJOR.MINOR")]
    pub version: Option<Version>,
    /// Only the one with the highest estimated FLOPS
    #[arg(long)]
    pub fastest: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
