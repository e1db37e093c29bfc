//! Runs suites of Khronos's OpenCL-CTS. Each test has a process of its own, so that a crash or a
//! time-out costs one result.

use super::{Name, Results, Setting};
use crate::driver;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{collections::BTreeMap, fs, process::Command, thread, time::Instant};

struct Suite {
    /// Its directory under `test_conformance`.
    name: &'static str,
    program: &'static str,
    /// The arguments that select its quickest mode.
    mode: &'static [&'static str],
    /// If there are any, only the tests that start with one of these run.
    prefixes: &'static [&'static str],
}

const fn suite(name: &'static str, program: &'static str, mode: &'static [&'static str]) -> Suite {
    Suite { name, program, mode, prefixes: &[] }
}

const SUITES: &[Suite] = &[
    suite("SVM", "test_svm", &[]),
    suite("allocations", "test_allocations", &["5%"]),
    suite("api", "test_api", &[]),
    suite("atomics", "test_atomics", &[]),
    suite("basic", "test_basic", &[]),
    suite("buffers", "test_buffers", &[]),
    suite(
        "c11_atomics",
        "test_c11_atomics",
        &["-noGlobalVariables", "-noGenericAddressSpace", "-internalIterations", "100"],
    ),
    suite("commonfns", "test_commonfns", &[]),
    suite("compiler", "test_compiler", &[]),
    suite("computeinfo", "test_computeinfo", &[]),
    suite("contractions", "test_contractions", &[]),
    suite("conversions", "test_conversions", &["-w", "-[4096]", "-1"]),
    suite("device_partition", "test_device_partition", &[]),
    suite("device_timer", "test_device_timer", &[]),
    suite("events", "test_events", &[]),
    suite("extensions/cl_ext_buffer_device_address", "test_cl_ext_buffer_device_address", &[]),
    suite("extensions/cl_ext_cxx_for_opencl", "test_cl_ext_cxx_for_opencl", &[]),
    suite("extensions/cl_khr_command_buffer", "test_cl_khr_command_buffer", &[]),
    suite(
        "extensions/cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch",
        "test_cl_khr_mutable_dispatch",
        &[],
    ),
    suite("extensions/cl_khr_kernel_clock", "test_cl_khr_kernel_clock", &[]),
    suite("generic_address_space", "test_generic_address_space", &[]),
    suite("geometrics", "test_geometrics", &[]),
    suite("half", "test_half", &["-w"]),
    suite("images/clCopyImage", "test_cl_copy_images", &[]),
    suite("images/clFillImage", "test_cl_fill_images", &[]),
    suite("images/clGetInfo", "test_cl_get_info", &[]),
    suite("images/clReadWriteImage", "test_cl_read_write_images", &[]),
    suite("images/kernel_image_methods", "test_kernel_image_methods", &[]),
    suite("images/kernel_read_write", "test_image_streams", &[]),
    suite("images/samplerlessReads", "test_samplerless_reads", &[]),
    Suite {
        prefixes: &["extended_bit_ops", "integer_", "quick_"],
        ..suite("integer_ops", "test_integer_ops", &[])
    },
    suite("math_brute_force", "test_bruteforce", &["-w", "-[1024]", "-1"]),
    suite("mem_host_flags", "test_mem_host_flags", &[]),
    suite("multiple_device_context", "test_multiples", &[]),
    suite("non_uniform_work_group", "test_non_uniform_work_group", &[]),
    suite("printf", "test_printf", &[]),
    suite("profiling", "test_profiling", &[]),
    suite("relationals", "test_relationals", &[]),
    suite("select", "test_select", &["-w"]),
    suite("spirv_new", "test_spirv_new", &[]),
    suite("subgroups", "test_subgroups", &[]),
    Suite { prefixes: &["quick"], ..suite("thread_dimensions", "test_thread_dimensions", &[]) },
    suite("vectors", "test_vectors", &[]),
    suite("workgroups", "test_workgroups", &[]),
];

/// How much of a failed test's output is shown.
const LAST_LINES: usize = 12;

#[derive(clap::Args)]
pub struct Selection {
    /// The CTS's build directory, which holds `test_conformance`
    #[arg(long, value_name = "DIR")]
    build: PathBuf,
    /// Suites such as `printf` or `images`, or tests such as `basic:vload`, by the start of their
    /// names. By default all
    filters: Vec<String>,
}

/// The file that `CL_CONFORMANCE_RESULTS_FILENAME` asks for.
#[derive(Deserialize)]
struct Report {
    results: BTreeMap<String, String>,
}

/// The start of the tests' names, if a filter selects from this suite.
fn tests_chosen<'f>(filter: &'f str, suite: &str) -> Option<&'f str> {
    let (chosen, tests) = filter.split_once(':').unwrap_or((filter, ""));
    (suite == chosen || suite.split('/').next() == Some(chosen)).then_some(tests)
}

impl Selection {
    pub(super) fn includes(&self, name: &Name) -> bool {
        let mut starts = self.filters.iter().filter_map(|it| tests_chosen(it, &name.group));
        self.filters.is_empty() || starts.any(|start| name.test.starts_with(start))
    }

    pub(super) fn run(&self, setting: &Setting) -> Result<Results> {
        let queue = Mutex::new(self.list(setting)?.into_iter());
        let results = Mutex::new(Results::default());
        let next = || queue.lock().unwrap().next();
        let work = || {
            while let Some((suite, test)) = next() {
                let outcome = self.run_test(suite, &test, setting)?;
                results.lock().unwrap().add(suite.name, &test, &outcome);
            }
            anyhow::Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..setting.jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().unwrap())
        })?;
        Ok(results.into_inner()?)
    }

    /// Asks each chosen suite for its tests.
    fn list(&self, setting: &Setting) -> Result<Vec<(&'static Suite, String)>> {
        let chooses = |filter: &String, suite: &Suite| tests_chosen(filter, suite.name).is_some();
        for filter in &self.filters {
            let names = SUITES.iter().map(|suite| suite.name).collect::<Vec<_>>().join(", ");
            ensure!(SUITES.iter().any(|it| chooses(filter, it)), "`{filter}` is none of {names}");
        }
        let is_chosen = |suite: &&Suite| {
            self.filters.is_empty() || self.filters.iter().any(|it| chooses(it, suite))
        };
        let mut tests = Vec::new();
        for suite in SUITES.iter().filter(is_chosen) {
            let listed = driver::run(self.command(suite, setting)?.arg("--list"), setting.timeout)?;
            listed
                .succeeded()
                .with_context(|| format!("can't list the tests of {}", suite.name))?;
            let names = listed.stdout.lines().filter_map(|line| line.strip_prefix('\t'));
            for test in names.filter(|name| !name.contains(char::is_whitespace)) {
                let is_quick = suite.prefixes.is_empty()
                    || suite.prefixes.iter().any(|it| test.starts_with(it));
                if is_quick && self.includes(&Name { group: suite.name.into(), test: test.into() })
                {
                    tests.push((suite, test.into()));
                }
            }
        }
        Ok(tests)
    }

    /// Some suites read files from their own directory.
    fn command(&self, suite: &Suite, setting: &Setting) -> Result<Command> {
        let dir = std::path::absolute(&self.build)?.join("test_conformance").join(suite.name);
        let mut command = setting.driver.command(dir.join(suite.program));
        command.current_dir(dir);
        Ok(command)
    }

    fn run_test(&self, suite: &Suite, test: &str, setting: &Setting) -> Result<String> {
        let (report, started) = (tempfile::NamedTempFile::new()?, Instant::now());
        let mut command = self.command(suite, setting)?;
        // `conversions` would take its one test's name for a function's, skip that, and pass.
        command.args((test != "conversions").then_some(test));
        command.args(suite.mode).env("CL_CONFORMANCE_RESULTS_FILENAME", report.path());
        let finished = driver::run(&mut command, setting.timeout)?;
        let report = serde_json::from_slice::<Report>(&fs::read(&report)?).ok();
        let outcome = match report.and_then(|mut report| report.results.remove(test)) {
            Some(outcome) if outcome == "fail" || finished.succeeded().is_ok() => outcome,
            _ if started.elapsed() >= setting.timeout => "timeout".into(),
            _ => "crash".into(),
        };
        eprintln!("{outcome} {}:{test} ({:.1} s)", suite.name, started.elapsed().as_secs_f64());
        if !matches!(&*outcome, "pass" | "skip") {
            let lines: Vec<&str> = finished.stdout.lines().chain(finished.stderr.lines()).collect();
            lines[lines.len().saturating_sub(LAST_LINES)..]
                .iter()
                .for_each(|it| eprintln!("    {it}"));
        }
        Ok(outcome)
    }
}
