//! Runs a generated kernel as plain C, built by the host's compiler.

use super::LIMIT;
use crate::{driver, job};
use anyhow::{Context, Result};
use std::{fs, path::Path, process::Command};

/// `dir` holds `generated.cl`.
pub fn run(dir: &Path, range: &str) -> Result<Vec<u32>> {
    fs::write(dir.join("reference.c"), include_str!("reference.c"))?;
    let mut compile = Command::new("cc");
    compile.args([
        "-w",
        "-ffp-contract=off",
        "-fsigned-char",
        "reference.c",
        "-lm",
        "-o",
        "reference",
    ]);
    let compiled = driver::run(compile.current_dir(dir), LIMIT)?;
    compiled.succeeded().context("the reference does not compile")?;

    let (global, local) = job::parse_range(range)?;
    let padded = |sizes: Vec<usize>| sizes.into_iter().chain([1, 1]).take(3);
    let sizes = padded(global).chain(padded(local)).map(|n| n.to_string());
    driver::run(Command::new(dir.join("reference")).args(sizes), LIMIT)?.reply()
}
