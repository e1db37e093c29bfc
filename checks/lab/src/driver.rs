//! Starts processes that see one OpenCL driver. Drivers never share a process: several bring
//! their own LLVM, and a crash must cost only one figure.

use anyhow::{Context, Result, bail, ensure};
use cacl_protocol::{Finding, Record, env as setting};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};
use tempfile::TempDir;
use wait_timeout::ChildExt;

const REPLY: &str = "reply: ";

pub struct Driver {
    pub label: String,
    kind: Kind,
}

enum Kind {
    Icd { library: PathBuf, vendors: TempDir },
    Oclgrind(&'static [&'static str]),
}

/// The results of a process that has ended.
pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    pub findings: Vec<Finding>,
    failure: Option<String>,
}

impl Driver {
    /// The runtime that Cargo built along with this program, unless another build is named.
    pub fn cacl(library: Option<&Path>) -> Result<Self> {
        let name = format!("deps/{}CL{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
        let built = env::current_exe()?.with_file_name(name);
        let mut driver = Driver::from_path(library.unwrap_or(&built))?;
        driver.label = "cacl".into();
        Ok(driver)
    }

    /// Another vendor's driver, from its `.icd` file or its library.
    pub fn from_path(path: &Path) -> Result<Self> {
        let unreadable = || format!("can't read {}", path.display());
        let library = match path.extension().is_some_and(|suffix| suffix == "icd") {
            true => fs::read_to_string(path).with_context(unreadable)?.trim().into(),
            false => fs::canonicalize(path).with_context(unreadable)?,
        };
        let vendors = tempfile::tempdir()?;
        let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
        fs::write(vendors.path().join("only.icd"), line)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let label = name.trim_start_matches("lib").split('.').next();
        Ok(Driver { label: label.unwrap_or_default().into(), kind: Kind::Icd { library, vendors } })
    }

    pub fn oclgrind(flags: &'static [&'static str]) -> Self {
        Driver { label: "Oclgrind".into(), kind: Kind::Oclgrind(flags) }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command;
        match &self.kind {
            Kind::Icd { library, vendors } => {
                command = Command::new(program);
                command.env("OCL_ICD_VENDORS", vendors.path().join(""));
                command.env("OCL_ICD_FILENAMES", library);
            }
            Kind::Oclgrind(flags) => {
                command = Command::new("oclgrind");
                command.args(*flags).arg(program);
                // Oclgrind normally replaces the loader with `LD_PRELOAD`, which has no effect on a
                // loader that is opened at run time.
                command.env("OPENCL_DYLIB_PATH", "liboclgrind-rt.so");
                return command;
            }
        }
        command.env_remove("OPENCL_DYLIB_PATH");
        command
    }

    /// Runs `cacl-lab` itself in a new process, with these arguments.
    pub fn lab(&self, arguments: &[&str]) -> Result<Command> {
        // Under an emulator, a program cannot start another of its own kind without it.
        let mut words = emulator();
        words.push(env::current_exe()?);
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).args(arguments);
        Ok(command)
    }
}

/// The command of the emulator that this program runs under. It is empty if there is none.
fn emulator() -> Vec<PathBuf> {
    let command = env::var("CACL_LAB_EMULATOR").unwrap_or_default();
    command.split_whitespace().map(PathBuf::from).collect()
}

/// Under an emulator, the limit is twenty times as long.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    let limit = if emulator().is_empty() { limit } else { 20 * limit };
    let dir = tempfile::tempdir()?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| dir.path().join(name));
    command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let child = command.env(setting::REPORT_DIR, dir.path()).spawn();
    let mut child = child.with_context(|| format!("can't run {:?}", command.get_program()))?;
    let failure = match child.wait_timeout(limit)? {
        Some(status) => (!status.success()).then(|| status.to_string()),
        None => {
            child.kill()?;
            child.wait()?;
            Some(format!("no answer after {} s", limit.as_secs()))
        }
    };
    let text = |path| anyhow::Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned());
    Ok(Finished {
        stdout: text(stdout)?,
        stderr: text(stderr)?,
        findings: findings_in(dir.path())?,
        failure,
    })
}

fn findings_in(dir: &Path) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in fs::read_dir(dir)? {
        let path = file?.path();
        if path.extension().is_some_and(|suffix| suffix == "jsonl") {
            for line in fs::read_to_string(path)?.lines() {
                if let Record::Finding(finding) = serde_json::from_str(line)? {
                    findings.push(*finding);
                }
            }
        }
    }
    Ok(findings)
}

impl Finished {
    pub fn succeeded(&self) -> Result<()> {
        match &self.failure {
            Some(failure) => bail!("{failure}\n{}", self.stderr.trim_end()),
            None => Ok(()),
        }
    }

    /// What the process gave to [`reply`], provided that it ran cleanly.
    pub fn reply<T: DeserializeOwned>(&self) -> Result<T> {
        self.succeeded()?;
        ensure!(self.findings.is_empty(), "{}", self.findings[0]);
        let line = self.stdout.lines().find_map(|l| l.strip_prefix(REPLY));
        Ok(serde_json::from_str(line.context("no reply")?)?)
    }
}

/// Prints the result after a marker, because drivers print to standard output too.
pub fn reply(answer: &impl Serialize) -> Result<()> {
    println!("\n{REPLY}{}", serde_json::to_string(answer)?);
    Ok(())
}
