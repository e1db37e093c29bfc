//! Workloads from third-party libraries, which the Python host in `checks/lab/workloads/` runs.

use crate::driver::{self, Driver};
use anyhow::Result;
use serde::de::DeserializeOwned;
use std::path::Path;

const HOST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/workloads/run.py");

/// The names in the half that is `tuned` or `untuned`.
pub fn names(python: &Path, driver: &Driver, half: &str) -> Result<Vec<String>> {
    ask(python, driver, &["--list", half])
}

pub fn milliseconds(python: &Path, driver: &Driver, name: &str) -> Result<f64> {
    ask(python, driver, &[name])
}

fn ask<T: DeserializeOwned>(python: &Path, driver: &Driver, arguments: &[&str]) -> Result<T> {
    driver::run(driver.command(python).arg(HOST).args(arguments), super::LIMIT)?.reply()
}
