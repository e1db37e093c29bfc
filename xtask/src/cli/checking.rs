//! The flags of the verbs that run programs on a device: `check`, `run`, `env` and `devices`.

mod settings;

pub use settings::suppressions;

use super::{RecordArgs, path};
use crate::check::Shard;
use crate::manifest::{ByteOrder, DeviceKind, QueueMode, Version};
use cacl_protocol::{DeviceProfile, Kinds, OnFinding, Suppression};
use camino::Utf8PathBuf;
use clap::Args;
use settings::{Given, device_profile};
use std::time::Duration;

/// What checks run on and look for.
#[derive(Args, Clone, Default)]
pub struct Conditions {
    /// Use another vendor's driver, given as its .icd file, its library or a vendors directory; check takes several
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub icd: Vec<Utf8PathBuf>,
    /// Kinds of kernel bug to look for, separated by commas, or `all`
    #[arg(long, value_name = "KINDS")]
    pub detect: Vec<Kinds>,
    /// Fail on these advisory kinds too: api-error, leak
    #[arg(long, value_name = "KINDS")]
    pub fail_on: Vec<Kinds>,
    /// What a program sees at a finding: report (nothing; the default), fail (errors, and a failing exit status) or abort
    #[arg(long, value_name = "ACTION")]
    pub on_finding: Option<OnFinding>,
    /// Drop the findings that the rules in this JSON or TOML file match; may be repeated
    #[arg(long, value_name = "FILE", value_parser = suppressions)]
    pub suppress: Vec<Given<Vec<Suppression>>>,
    /// Run groups and sub-groups in an order shuffled by this number, and fill unset memory with garbage
    #[arg(long, value_name = "SEED", value_parser = cacl_protocol::parse_seed)]
    pub schedule: Option<u64>,
    /// Play another device: nvidia, amd, intel, mobile, minimum, a profile as JSON, or a JSON or TOML file
    #[arg(long, value_name = "PROFILE", value_parser = device_profile)]
    pub device: Option<Given<DeviceProfile>>,
}

#[derive(Args, Default)]
pub struct ReportArgs {
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub junit: Option<Utf8PathBuf>,
    /// Write a JSON report
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub json: Option<Utf8PathBuf>,
    /// Write the findings as SARIF, for code scanning
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub sarif: Option<Utf8PathBuf>,
    /// Write the kernels' line and branch coverage in lcov's format
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub coverage: Option<Utf8PathBuf>,
    /// Write what each kernel and line would cost on a GPU as JSON, and show the worst lines
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub stats: Option<Utf8PathBuf>,
    /// Write one page with the checks, and the kernels' sources with their findings, coverage and costs
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub html: Option<Utf8PathBuf>,
    /// The kernel files that count as uncovered if nothing builds them; by default all the project's. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub sources: Vec<String>,
}

#[derive(Args)]
pub struct EnvironmentArgs {
    #[command(flatten)]
    pub conditions: Conditions,
    /// Take the variables and settings of this check
    #[arg(long, value_name = "NAME")]
    pub check: Option<String>,
}

#[derive(Args, Default)]
pub struct CheckArgs {
    /// Checks, cases, groups or patterns; the default run if there are none
    names: Vec<String>,
    /// Added to the commands of the named checks
    #[arg(last = true, value_name = "ARGS")]
    after_dashes: Vec<String>,
    /// Leave out a check, a group or a pattern
    #[arg(long, value_name = "NAME")]
    pub exclude: Vec<String>,
    #[command(flatten)]
    pub conditions: Conditions,
    #[command(flatten)]
    pub reports: ReportArgs,
    #[command(flatten)]
    pub recording: RecordArgs,
    /// Run only what has failed, or was kept from running by a failure
    #[arg(long)]
    pub rerun_failed: bool,
    /// Print the names of the chosen checks and cases, and run none
    #[arg(long)]
    pub list: bool,
    /// Run part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Balance shards by the times in an earlier --json report; may be repeated
    #[arg(long, value_name = "FILE", requires = "shard", value_parser = path)]
    pub durations: Vec<Utf8PathBuf>,
    /// For checks that have no time-out of their own
    #[arg(long, value_name = "SECONDS", value_parser = crate::manifest::parse_seconds)]
    pub timeout: Option<Duration>,
    /// For checks that have no number of retries of their own
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// Fail a check that launches fewer kernels, unless it has a number of its own
    #[arg(long, value_name = "N")]
    pub min_launches: Option<u64>,
    /// Start no more checks after one fails
    #[arg(long)]
    pub fail_fast: bool,
}

impl CheckArgs {
    pub fn for_one(name: &str, arguments: &[String], conditions: Conditions) -> Self {
        CheckArgs {
            names: vec![name.into()],
            after_dashes: arguments.into(),
            conditions,
            ..Default::default()
        }
    }

    /// With no name before `--`, the words after it are names, which may so start with a dash.
    pub fn names(&self) -> &[String] {
        if self.names.is_empty() && !self.rerun_failed { &self.after_dashes } else { &self.names }
    }

    pub fn arguments(&self) -> &[String] {
        if self.names.is_empty() && !self.rerun_failed { &[] } else { &self.after_dashes }
    }
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub environment: EnvironmentArgs,
    #[command(flatten)]
    pub reports: ReportArgs,
    #[command(flatten)]
    pub recording: RecordArgs,
    /// End the command, and all that it started, after this time
    #[arg(long, value_name = "SECONDS", value_parser = crate::manifest::parse_seconds)]
    pub timeout: Option<Duration>,
    /// Fail if the command launches fewer kernels
    #[arg(long, value_name = "N")]
    pub min_launches: Option<u64>,
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct DevicesArgs {
    /// List this driver's devices, given as its .icd file, its library or a vendors directory; may be repeated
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
