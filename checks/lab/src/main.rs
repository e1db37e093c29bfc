//! Experiments that see cacl as any application does, through the ICD loader, and so can run on
//! other drivers too.

mod bench;
mod device;
mod driver;
mod job;
mod table;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Verb {
    /// Time kernels on cacl and on other drivers
    Bench(bench::Arguments),
    #[command(hide = true, subcommand)]
    Measure(bench::Measurement),
}

fn main() -> anyhow::Result<()> {
    match Verb::parse() {
        Verb::Bench(arguments) => bench::run(&arguments),
        Verb::Measure(measurement) => driver::reply(&measurement.take()?),
    }
}
