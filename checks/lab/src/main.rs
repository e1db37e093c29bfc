//! Experiments that see cacl as any application does, through the ICD loader, and so can run on
//! other drivers too.

mod bench;
mod device;
mod differential;
mod driver;
mod job;
mod kernels;
mod planted;
mod suite;
mod table;

use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(about)]
enum Verb {
    /// Time kernels on cacl and on other drivers
    Bench(bench::Arguments),
    /// Check that planted bugs are found, and their correct twins left alone
    Planted(planted::Arguments),
    /// Check generated kernels against the host's C compiler
    Differential(differential::Arguments),
    /// Run piglit or Khronos's CTS, and compare with the expected results
    Suite(suite::Arguments),

    // The verbs above start these, in processes that see one driver.
    #[command(hide = true)]
    Plant { name: String, variant: planted::Variant },
    #[command(hide = true)]
    Generated { range: String, file: PathBuf },
    #[command(hide = true, subcommand)]
    Measure(bench::Measurement),
}

fn main() -> anyhow::Result<()> {
    match Verb::parse() {
        Verb::Bench(arguments) => bench::run(&arguments),
        Verb::Planted(arguments) => planted::run(&arguments),
        Verb::Differential(arguments) => differential::run(&arguments),
        Verb::Suite(arguments) => suite::run(&arguments),
        Verb::Plant { name, variant } => planted::launch(&name, variant),
        Verb::Generated { range, file } => driver::reply(&differential::launch(&range, &file)?),
        Verb::Measure(measurement) => driver::reply(&measurement.take()?),
    }
}
