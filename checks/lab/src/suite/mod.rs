//! Runs a test suite that others wrote, and compares each result with the expected one.

mod cts;
mod piglit;
mod results;

use crate::driver::Driver;
use anyhow::{Context, Result, ensure};
use results::{Name, Results};
use std::path::{Path, PathBuf};
use std::{fs, time::Duration};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    suite: Suite,
    /// The libCL to test, in place of the one built with this program
    #[arg(long, global = true, value_name = "FILE")]
    runtime: Option<PathBuf>,
    /// How many tests run at once
    #[arg(long, short, global = true, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// How long one test may take
    #[arg(long, global = true, default_value_t = 1800, value_name = "SECONDS")]
    timeout: u64,
    /// Write the results into the expected list
    #[arg(long, global = true)]
    record: bool,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// The `cl` profile of the piglit on PATH
    Piglit(piglit::Selection),
    /// A build of Khronos's OpenCL-CTS
    Cts(cts::Selection),
}

/// How to run the tests.
struct Setting {
    driver: Driver,
    jobs: usize,
    timeout: Duration,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let setting = Setting {
        driver: Driver::cacl(arguments.runtime.as_deref())?,
        jobs: arguments.jobs.into(),
        timeout: Duration::from_secs(arguments.timeout),
    };
    let (list, found, is_selected): (_, _, &dyn Fn(&Name) -> bool) = match &arguments.suite {
        Suite::Piglit(tests) => ("piglit.txt", tests.run(&setting)?, &|name| tests.includes(name)),
        Suite::Cts(tests) => ("cts.txt", tests.run(&setting)?, &|name| tests.includes(name)),
    };
    ensure!(!found.is_empty(), "no test ran");

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/suite/expected").join(list);
    let text =
        fs::read_to_string(&path).with_context(|| format!("can't read {}", path.display()))?;
    let mut expected = Results::parse(&text).with_context(|| format!("in {}", path.display()))?;
    let differences = expected.differences(&found, is_selected);
    println!("{}", found.summary());
    differences.iter().for_each(|difference| println!("{difference}"));
    if arguments.record {
        expected.update(found, is_selected);
        return Ok(fs::write(&path, expected.to_string())?);
    }
    ensure!(differences.is_empty(), "{} results differ from {}", differences.len(), path.display());
    println!("All are as expected.");
    Ok(())
}
