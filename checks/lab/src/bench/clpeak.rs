//! Figures from the system's `clpeak`.

use crate::driver::{self, Driver};
use anyhow::{Context, Result};

pub const TESTS: [(&str, &str); 4] = [
    ("global bandwidth, GB/s", "--global-bandwidth"),
    ("float, GFLOPS", "--compute-sp"),
    ("double, GFLOPS", "--compute-dp"),
    ("int, GIOPS", "--compute-integer"),
];

/// The highest of the lines such as `float4 : 12.5`.
pub fn best(driver: &Driver, flag: &str) -> Result<f64> {
    let finished = driver::run(driver.command("clpeak").arg(flag), super::LIMIT)?;
    finished.succeeded()?;
    let figures = finished.stdout.lines().filter_map(|line| {
        let (name, figure) = line.trim().split_once(':')?;
        let is_type = ["float", "double", "int"].iter().any(|t| name.starts_with(t));
        figure.trim().parse().ok().filter(|_| is_type)
    });
    let best = figures.reduce(f64::max);
    best.with_context(|| format!("clpeak gave no figure:\n{}", finished.stdout))
}
