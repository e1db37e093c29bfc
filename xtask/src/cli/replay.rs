//! The flags of recording and replaying.

use super::{Conditions, path};
use camino::Utf8PathBuf;
use clap::Args;
use glob::Pattern;
use std::num::NonZeroUsize;
use std::time::Duration;

#[derive(Args, Default)]
pub struct RecordArgs {
    /// Record each kernel launch in this new directory, for `cacl replay`
    #[arg(long, value_name = "DIR", value_parser = path, conflicts_with = "icd")]
    pub record: Option<Utf8PathBuf>,
    /// Record only these kernels: names or patterns, separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "record")]
    pub kernel: Vec<Pattern>,
    /// Stop recording at this size, such as 50MiB
    #[arg(long, value_name = "SIZE", default_value = "1GiB", requires = "record", value_parser = crate::manifest::parse_size)]
    pub record_limit: u64,
}

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 no difference, 1 a difference or a finding, 2 bad usage or a damaged recording, 3 nothing was compared"
)]
#[command(mut_arg("icd", |it| it.help("Replay on each device of this driver, given as its .icd file, its library or a vendors directory; may be repeated. By default, on cacl's runtime")))]
#[command(mut_arg("on_finding", |it| it.hide(true)))]
pub struct ReplayArgs {
    /// What --record wrote
    #[arg(value_name = "DIR", value_parser = path)]
    pub directory: Utf8PathBuf,
    #[command(flatten)]
    pub conditions: Conditions,
    /// How far apart two floating-point numbers may be, in units in the last place
    #[arg(long, value_name = "N", default_value_t = 8192)]
    pub ulps: u64,
    /// The fraction of each argument's values that may differ by any amount, such as 0.001
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = fraction)]
    pub outliers: f64,
    /// Only these kernels: names or patterns, separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub kernel: Vec<Pattern>,
    /// Only these launches, counting from 1
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub launch: Vec<NonZeroUsize>,
    /// Print each launch's number, kernel, range and origin, and run none
    #[arg(long)]
    pub list: bool,
    /// Fail a launch that takes longer, with the build of its program
    #[arg(long, value_name = "SECONDS", value_parser = crate::manifest::parse_seconds)]
    pub timeout: Option<Duration>,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.0..1.0).contains(it))
        .ok_or("it must be at least 0 and below 1")
}

#[derive(Args)]
pub struct PlayArgs {
    pub library: String,
    pub recording: Utf8PathBuf,
    /// Where a program's included files may be written
    pub scratch: Utf8PathBuf,
    /// What to run and where to answer, as JSON
    #[arg(long, value_name = "FILE")]
    pub orders: Option<Utf8PathBuf>,
}
