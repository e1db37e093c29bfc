//! The benchmark: asks each driver for each measurement, and prints them side by side.

mod cases;
mod clblast;
mod clpeak;
mod compare;
mod measure;
mod workloads;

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
    /// Run only the kernels and workloads whose names contain one of these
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
    /// The Python that has the third-party workloads' packages
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Each kernel's time
    Kernels,
    /// The third-party workloads that the engine is tuned on
    Tuned,
    /// The third-party workloads that are kept for reporting
    Untuned,
    /// A serial loop in one work-item
    Serial,
    /// cacl's arithmetic in half against float
    Half,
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
    /// Everything but `untuned`
    All,
}

impl Arguments {
    fn sections(&self) -> Vec<Section> {
        if !self.measure.contains(&Section::All) {
            return self.measure.clone();
        }
        let is_wanted = |s: &Section| *s != Section::Untuned || self.measure.contains(s);
        Section::value_variants().iter().copied().filter(is_wanted).collect()
    }

    fn chosen(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let is_named = |name: &String| self.names.iter().any(|part| name.contains(part));
        names.into_iter().filter(|name| self.names.is_empty() || is_named(name)).collect()
    }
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
    let sections = arguments.sections();
    let kernels = arguments.chosen(cases::all().map(|case| case.name.into()));
    let half = |section, half| match sections.contains(&section) {
        true => workloads::names(&arguments.python, &drivers[0], half).map(|n| arguments.chosen(n)),
        false => Ok(Vec::new()),
    };
    let (tuned, untuned) = (half(Section::Tuned, "tuned")?, half(Section::Untuned, "untuned")?);
    let runs_kernels = sections.iter().any(|s| ![Section::Tuned, Section::Untuned].contains(s));
    ensure!(
        runs_kernels && !kernels.is_empty() || !tuned.is_empty() || !untuned.is_empty(),
        "no kernel or workload has such a name"
    );
    let size = if arguments.small { "small" } else { "full" };
    let bench = Bench { drivers, kernels, tuned, untuned, python: arguments.python.clone(), size };
    let failures: usize = sections.iter().map(|section| bench.measure(*section)).sum();
    ensure!(failures == 0, "{failures} measurements failed");
    Ok(())
}

/// Each section prints a table and returns its number of failures.
struct Bench {
    drivers: Vec<Driver>,
    kernels: Vec<String>,
    tuned: Vec<String>,
    untuned: Vec<String>,
    python: PathBuf,
    size: &'static str,
}

impl Bench {
    fn measure(&self, section: Section) -> usize {
        match section {
            Section::Kernels => self.kernels(),
            Section::Tuned => self.workloads("Third-party workloads, tuned on, ms", &self.tuned),
            Section::Untuned => self.workloads("Third-party workloads, untuned, ms", &self.untuned),
            Section::Serial => self.serial(),
            Section::Half => self.half(),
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

    /// Other drivers miscompile some of these. That is shown, but only cacl's failures count.
    fn workloads(&self, title: &str, names: &[String]) -> usize {
        let (mut table, mut failures) = (self.compare(title, Better::Lower), 0);
        for name in names {
            let time = |driver| workloads::milliseconds(&self.python, driver, name);
            let times: Vec<_> = self.drivers.iter().map(time).collect();
            failures += usize::from(times[0].is_err());
            table.row(name, times);
        }
        table.finish();
        failures
    }

    fn serial(&self) -> usize {
        let mut table = self.compare("A serial loop in one work-item, ms", Better::Lower);
        table.row("serial_loop", self.on_each(&["kernel", "serial_loop", self.size]));
        table.finish()
    }

    fn half(&self) -> usize {
        let mut table = Comparison::new("cacl's arithmetic, ms", &["half", "float"], Better::Lower);
        let time = |name| ask(&self.drivers[0], &["kernel", name, self.size], &[]);
        table.row("series", vec![time("half_series"), time("float_series")]);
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
