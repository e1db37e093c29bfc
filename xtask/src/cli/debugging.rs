//! The flags of `debug`.

use super::{EnvironmentArgs, path};
use camino::Utf8PathBuf;
use clap::Args;

#[derive(Args)]
pub struct DebugArgs {
    /// A check, or one of its cases
    #[arg(value_name = "CHECK", conflicts_with = "check")]
    pub name: Option<String>,
    /// The command to debug; after a check, more arguments for it
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
    /// Debug the launches that --record wrote here, in place of a program
    #[arg(long, value_name = "DIR", value_parser = path, conflicts_with_all = ["name", "command"])]
    pub replay: Option<Utf8PathBuf>,
    /// Speak the Debug Adapter Protocol on standard input and output, in place of the prompt
    #[arg(long)]
    pub dap: bool,
    #[command(flatten)]
    pub environment: EnvironmentArgs,
}

/// Which kernels the verb builds with `-g`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum DebugInfo {
    #[default]
    None,
    /// Those of `[[kernel]]` entries. A recording has no source to build them from again.
    InModules,
    Everywhere,
}
