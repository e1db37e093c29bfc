//! What the environment asks of the runtime, read once.

use cacl_protocol::{DeviceProfile, Kind, Kinds, Suppression, env};
use std::path::PathBuf;
use std::sync::OnceLock;

pub struct Settings {
    pub detect: Kinds,
    pub suppressions: Vec<Suppression>,
    pub profile: DeviceProfile,
    pub coverage: bool,
    pub threads: u32,
    pub report_dir: Option<PathBuf>,
}

static SETTINGS: OnceLock<Result<Settings, String>> = OnceLock::new();

/// Reads the environment. A bad setting leaves the process without a platform, since running on
/// would pass checks that were never made.
pub fn load() -> Result<&'static Settings, &'static String> {
    SETTINGS.get_or_init(read).as_ref()
}

pub fn settings() -> &'static Settings {
    load().expect("no object exists unless the settings are valid")
}

pub fn detects(kind: Kind) -> bool {
    load().is_ok_and(|settings| settings.detect.contains(kind))
}

fn read() -> Result<Settings, String> {
    let cores = std::thread::available_parallelism().map_or(1, |n| n.get() as u32);
    let profile = variable(env::DEVICE, |text| {
        let profile = serde_json::from_str(text).map_err(|error| error.to_string())?;
        super::limits::check_profile(&profile).map(|()| profile)
    })?;
    let coverage = variable(env::COVERAGE, |text| match text {
        "0" | "1" => Ok(text == "1"),
        _ => Err(format!("`{text}` is neither 0 nor 1")),
    })?;
    let threads = variable(env::THREADS, |text| match text.parse() {
        Ok(threads @ 1..=1024) => Ok(threads),
        _ => Err(format!("`{text}` is not a number from 1 to 1024")),
    })?;
    let report_dir = std::env::var_os(env::REPORT_DIR).filter(|dir| !dir.is_empty());
    // The application may change its directory before the first report is written.
    let report_dir = report_dir.map(std::path::absolute).transpose();
    Ok(Settings {
        detect: variable(env::DETECT, str::parse)?.unwrap_or_default(),
        suppressions: variable(env::SUPPRESS, |text| serde_json::from_str(text))?
            .unwrap_or_default(),
        profile: profile.unwrap_or_default(),
        coverage: coverage.unwrap_or(false),
        threads: threads.unwrap_or(cores),
        report_dir: report_dir.map_err(|error| format!("{}: {error}", env::REPORT_DIR))?,
    })
}

/// Parses a variable; one that is empty counts as not set.
fn variable<T, E: std::fmt::Display>(
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, String> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => parse(text).map(Some).map_err(|why| format!("{name}: {why}")),
    }
}
