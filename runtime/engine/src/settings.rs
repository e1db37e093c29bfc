//! Environment variables for work on the engine. They change how kernels run, or show it, but never
//! what they compute.

use crate::MAX_WORK_GROUP_SIZE;
use cacl_builtins::lanes::{CHUNK, Level, Simd};
use std::sync::LazyLock;

pub struct Settings {
    pub is_optimised: bool,
    /// The lanes of a batch, unless a work-group has more.
    pub lanes: Option<u64>,
    pub simd: Simd,
    /// The stages after which to print the IR.
    printed_stages: Vec<String>,
}

impl Settings {
    /// Prints a kernel's IR to standard error, if `CACL_PRINT_IR` names this stage.
    pub fn print_ir(&self, kernel: &str, stage: &str, text: impl FnOnce() -> String) {
        if self.printed_stages.iter().any(|wanted| wanted == stage || wanted == "all") {
            eprintln!("; kernel {kernel}, after {stage}\n{}", text());
        }
    }
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let switch = |text: &str| {
        [("0", false), ("1", true)].into_iter().find(|row| row.0 == text).map(|row| row.1)
    };
    let lanes = |text: &str| {
        text.parse()
            .ok()
            .filter(|lanes| (CHUNK as u64..=MAX_WORK_GROUP_SIZE as u64).contains(lanes))
    };
    let level = |text: &str| match text {
        "baseline" => Some(Level::Baseline),
        "avx2" => Some(Level::Avx2),
        "avx512" => Some(Level::Avx512),
        _ => None,
    };
    let names = |text: &str| Some(text.split(',').map(|name| name.trim().to_owned()).collect());
    Settings {
        printed_stages: read("CACL_PRINT_IR", "a list of passes", names).unwrap_or_default(),
        is_optimised: read("CACL_OPTIMISE", "0 or 1", switch).unwrap_or(true),
        lanes: read("CACL_BATCH", "a number from 32 to 1024", lanes),
        simd: Simd::at_most(
            read("CACL_SIMD", "baseline, avx2 or avx512", level).unwrap_or(Level::Avx512),
        ),
    }
});

fn read<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let value = parse(text.trim());
    if value.is_none() {
        eprintln!("cacl: warning: ignoring {name}={text}: it must be {expected}");
    }
    value
}
