//! The benchmark: asks each driver for each measurement, and prints them side by side.

mod cases;
mod clblast;
mod clpeak;
mod compare;
mod measure;

pub use measure::Measurement;

use crate::driver::{self, Driver};
use anyhow::{Result, ensure};
use cacl_protocol::env as setting;
use clap::ValueEnum;
use compare::{Better, Comparison};
use std::{path::PathBuf, time::Duration};

const LIMIT: Duration = Duration::from_secs(600);
const COMPUTE_BOUND: [&str; 5] = ["matmul_tiled", "mandelbrot", "nbody", "dft", "monte_carlo"];
const COLD_STARTS: [&str; 4] = ["triad", "matmul_tiled", "black_scholes", "sha1"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the kernels whose names contain one of these
    names: Vec<String>,
    /// Another driver to compare with: its .icd file or its library
    #[arg(long, value_name = "FILE")]
    icd: Vec<PathBuf>,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = "kernels")]
    measure: Vec<Section>,
    /// Use the small sizes, as `--measure detection` always does
    #[arg(long)]
    small: bool,
    /// Another build of libCL to measure in place of this checkout's
    #[arg(long, value_name = "FILE")]
    cacl: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Each kernel's time
    Kernels,
    /// Source to first result, with empty caches
    Start,
    /// An empty launch and clFinish
    Launch,
    /// cacl on two threads against one
    Threads,
    /// Peak memory beyond the program's buffers
    Memory,
    /// CLBlast's SGEMM
    Clblast,
    /// clpeak's bandwidth and arithmetic
    Clpeak,
    /// cacl with every detector against Oclgrind with its own
    Detection,
    All,
}

type Variables<'a> = &'a [(&'a str, &'a str)];

fn ask(driver: &Driver, what: &[&str], variables: Variables<'_>) -> Result<f64> {
    let mut command = driver.lab(&["measure"])?;
    command.args(what).envs(variables.iter().copied());
    driver::run(&mut command, LIMIT)?.reply()
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut drivers = vec![Driver::cacl(arguments.cacl.as_deref())?];
    for path in &arguments.icd {
        drivers.push(Driver::from_path(path)?);
    }
    for driver in &drivers {
        let finished = driver::run(&mut driver.lab(&["measure", "describe"])?, LIMIT)?;
        println!("{}: {}", driver.label, finished.reply::<String>()?);
    }
    let is_named = |name: &&str| {
        arguments.names.is_empty() || arguments.names.iter().any(|part| name.contains(part))
    };
    let kernels: Vec<_> = cases::all().map(|case| case.name).filter(is_named).collect();
    ensure!(!kernels.is_empty(), "no kernel has such a name");
    let size = if arguments.small { "small" } else { "full" };
    let bench = Bench { drivers, kernels, size };

    let sections = match arguments.measure.contains(&Section::All) {
        true => Section::value_variants(),
        false => &arguments.measure,
    };
    let failures: usize = sections.iter().map(|section| bench.measure(*section)).sum();
    ensure!(failures == 0, "{failures} measurements failed");
    Ok(())
}

/// Each section prints a table and returns its number of failures.
struct Bench {
    drivers: Vec<Driver>,
    kernels: Vec<&'static str>,
    size: &'static str,
}

impl Bench {
    fn measure(&self, section: Section) -> usize {
        match section {
            Section::Kernels => self.kernels(),
            Section::Start => self.start(),
            Section::Launch => self.launch(),
            Section::Threads => self.threads(),
            Section::Memory => self.memory(),
            Section::Clblast => self.clblast(),
            Section::Clpeak => self.clpeak(),
            Section::Detection => self.detection(),
            Section::All => 0,
        }
    }

    fn compare(&self, title: &str, better: Better) -> Comparison {
        let labels: Vec<_> = self.drivers.iter().map(|d| d.label.as_str()).collect();
        Comparison::new(title, &labels, better)
    }

    fn on_each(&self, what: &[&str]) -> Vec<Result<f64>> {
        self.drivers.iter().map(|d| ask(d, what, &[])).collect()
    }

    fn kernels(&self) -> usize {
        let mut table = self.compare("Kernel time, ms", Better::Lower);
        for name in &self.kernels {
            table.row(name, self.on_each(&["kernel", name, self.size]));
        }
        table.finish()
    }

    fn start(&self) -> usize {
        let mut table = self.compare("Source to first result, cold cache, ms", Better::Lower);
        let cold = |driver: &Driver, name: &str| {
            let cache = tempfile::tempdir()?;
            let cache = cache.path().to_string_lossy();
            let variables = [("XDG_CACHE_HOME", &*cache), ("POCL_CACHE_DIR", &*cache)];
            ask(driver, &["start", name], &variables)
        };
        for name in COLD_STARTS {
            let best = |driver| (0..5).try_fold(f64::MAX, |t, _| Ok(t.min(cold(driver, name)?)));
            table.row(name, self.drivers.iter().map(best).collect());
        }
        table.finish()
    }

    fn launch(&self) -> usize {
        let mut table = self.compare("Empty launch and finish, µs", Better::Lower);
        table.row("median of 2,000", self.on_each(&["launch"]));
        table.finish()
    }

    fn threads(&self) -> usize {
        let labels = ["2 threads", "1 thread"];
        let mut table = Comparison::new("cacl's kernel time, ms", &labels, Better::Lower);
        for name in COMPUTE_BOUND {
            let what = ["kernel", name, self.size];
            let time = |count| ask(&self.drivers[0], &what, &[(setting::THREADS, count)]);
            table.row(name, vec![time("2"), time("1")]);
        }
        table.finish()
    }

    fn memory(&self) -> usize {
        let mut table = self.compare("Peak resident memory beyond buffers, MB", Better::Lower);
        for items in ["4194304", "41943040"] {
            table.row(&format!("{items} work-items"), self.on_each(&["memory", items]));
        }
        table.finish()
    }

    fn clblast(&self) -> usize {
        let mut table = self.compare("CLBlast SGEMM, GFLOPS", Better::Higher);
        for n in ["256", "1024"] {
            table.row(&format!("{n} x {n}"), self.on_each(&["clblast", n]));
        }
        table.finish()
    }

    fn clpeak(&self) -> usize {
        let mut table = self.compare("clpeak, at the best vector width", Better::Higher);
        for (name, flag) in clpeak::TESTS {
            let best = |driver| clpeak::best(driver, flag);
            table.row(name, self.drivers.iter().map(best).collect());
        }
        table.finish()
    }

    fn detection(&self) -> usize {
        let title = "Kernel time with detection, small sizes, ms";
        let mut table = Comparison::new(title, &["cacl", "Oclgrind"], Better::Lower);
        let oclgrind = Driver::oclgrind(&["--data-races", "--uninitialized"]);
        for name in self.kernels.iter().filter(|name| !cases::uses_sub_groups(name)) {
            let time = |d| ask(d, &["kernel", name, "small"], &[(setting::DETECT, "all")]);
            table.row(name, vec![time(&self.drivers[0]), time(&oclgrind)]);
        }
        table.finish()
    }
}
