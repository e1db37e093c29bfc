//! The runtime's settings, which are read from the environment once.

use super::record::Recorder;
use cacl_protocol::{
    DeviceProfile, Kind, Kinds, Listener, OnFinding, SharedMemory, Suppression, env,
};
use std::path::PathBuf;
use std::sync::{OnceLock, atomic::AtomicBool};

pub struct Settings {
    pub detect: Kinds,
    pub fail_on: Kinds,
    pub on_finding: OnFinding,
    pub suppressions: Vec<Suppression>,
    pub profile: DeviceProfile,
    pub coverage: bool,
    pub stats: bool,
    /// The seed that shuffles work-groups and fills new memory with garbage.
    pub schedule: Option<u64>,
    pub recorder: Option<Recorder>,
    /// The file that says whose last write the tool wants to know.
    pub watch: Option<PathBuf>,
    pub threads: u32,
    pub report_dir: Option<PathBuf>,
    pub listener: Listener,
    /// The socket of `cacl debug`.
    pub debugger: Option<PathBuf>,
    /// The memory shared with the tool, if this process can attach it.
    pub memory: Option<SharedMemory>,
    /// The file that says where the project's sources are.
    pub sources: Option<PathBuf>,
    /// Read at the start, as later the process may have no descriptor to spare.
    pub command_line: String,
}

impl Settings {
    /// For a tool that shows the findings itself: whether it has ended without waiting for this process.
    pub fn listener_has_left(&self) -> bool {
        self.listener.shows_findings && self.memory.as_ref().is_some_and(SharedMemory::is_abandoned)
    }

    /// The flag that the tool sets at a time-out, just before it ends this process.
    pub fn stop(&self) -> &AtomicBool {
        static NEVER: AtomicBool = AtomicBool::new(false);
        self.memory.as_ref().map_or(&NEVER, SharedMemory::stop)
    }

    /// Whether the tool is sure to show the findings, so that this process need not.
    pub fn is_quiet(&self) -> bool {
        self.listener.shows_findings && self.memory.is_some() && !self.listener_has_left()
    }
}

static SETTINGS: OnceLock<Result<Settings, String>> = OnceLock::new();

/// Reads the environment. A bad setting leaves the process without a platform: carrying on without
/// the setting could let a test pass that was never checked.
pub fn load() -> Result<&'static Settings, &'static String> {
    SETTINGS.get_or_init(read).as_ref()
}

pub fn settings() -> &'static Settings {
    load().expect("no object exists unless the settings are valid")
}

pub fn detects(kind: Kind) -> bool {
    load().is_ok_and(|settings| settings.detect.contains(kind))
}

/// Whether any detector is on, beyond those that always are.
pub fn detects_more() -> bool {
    settings().detect != Kinds::default()
}

fn read() -> Result<Settings, String> {
    let cores = std::thread::available_parallelism().map_or(1, |n| n.get() as u32);
    let profile = variable(env::DEVICE, |text| {
        if DeviceProfile::looks_like_name(text) {
            return DeviceProfile::named(text);
        }
        let profile: DeviceProfile =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        profile.check().map(|()| profile)
    })?;
    let (coverage, stats) = (switch(env::COVERAGE)?, switch(env::STATS)?);
    let threads = variable(env::THREADS, |text| match text.parse() {
        Ok(threads @ 1..=1024) => Ok(threads),
        _ => Err(format!("`{text}` is not a number from 1 to 1024")),
    })?;
    let schedule = variable(env::SCHEDULE, cacl_protocol::parse_seed)?;
    let report_dir = path(env::REPORT_DIR)?;
    let listener = variable(env::LISTENER, |text| serde_json::from_str::<Listener>(text))?;
    // Under Wine, `absolute` adds a drive to the tool's path.
    let listener = listener.filter(|it| std::path::absolute(&it.directory).ok() == report_dir);
    let fail_on = variable(env::FAIL_ON, str::parse)?.unwrap_or_default();
    Ok(Settings {
        detect: variable(env::DETECT, str::parse::<Kinds>)?.unwrap_or_default().union(fail_on),
        fail_on,
        on_finding: variable(env::ON_FINDING, str::parse)?.unwrap_or_default(),
        suppressions: variable(env::SUPPRESS, suppressions)?.unwrap_or_default(),
        profile: profile.unwrap_or_default(),
        coverage,
        stats,
        schedule,
        recorder: path(env::RECORD)?.map(Recorder::open).transpose()?,
        watch: path(env::WATCH)?,
        // Hosts size their launches by the compute units, and costs must not depend on the machine.
        threads: if stats { 1 } else { threads.unwrap_or(cores) },
        report_dir,
        memory: listener.as_ref().and_then(|it| SharedMemory::attach(it.memory?)),
        listener: listener.unwrap_or_default(),
        debugger: path(env::DEBUGGER)?,
        sources: path(env::SOURCES)?,
        command_line: super::process::command_line(),
    })
}

fn switch(name: &str) -> Result<bool, String> {
    let value = variable(name, |text| match text {
        "0" | "1" => Ok(text == "1"),
        _ => Err(format!("`{text}` is neither 0 nor 1")),
    });
    Ok(value?.unwrap_or(false))
}

fn suppressions(value: &str) -> Result<Vec<Suppression>, String> {
    let json = match value.starts_with(['[', '{']) {
        true => value.into(),
        false => {
            std::fs::read_to_string(value).map_err(|why| format!("cannot read {value}: {why}"))?
        }
    };
    serde_json::from_str(&json).map_err(|why| why.to_string())
}

/// Made absolute, as the application may change its directory before the path is used.
fn path(name: &str) -> Result<Option<PathBuf>, String> {
    let value = std::env::var_os(name).filter(|path| !path.is_empty());
    value.map(std::path::absolute).transpose().map_err(|error| format!("{name}: {error}"))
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
