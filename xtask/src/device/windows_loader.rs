//! Asks Windows' loader which platforms a check would see. No variable hides the machine's drivers
//! there, and in an elevated process none adds the check's own.
//!
//! A child process prints `cacl-own NAME` or `cacl-other NAME` for each platform, `cacl-elevated`
//! and `cacl-no-loader` if they apply, and `cacl-end`.

use super::probe::{self, Answers, Object};
use super::{Driver, emulated};
use crate::error::Result;
use crate::host::{Environment, Toolchain};
use crate::{files, os};
use camino::Utf8Path;
use libloading::Library;
use opencl_sys::CL_PLATFORM_NAME;
use opencl_sys::cl_function_types::{clGetPlatformIDs_t, clGetPlatformInfo_t};
use std::process::Command;

const NAME: &str = "OpenCL.dll";

/// Why a program in `bin` that uses the loader would not see this driver alone.
pub fn problem(
    driver: &Driver,
    bin: &Utf8Path,
    toolchain: &Toolchain,
    private_dir: &Utf8Path,
    environment: &Environment,
) -> Result<Option<String>> {
    // Windows looks beside a program first.
    let loader = Some(bin.join(NAME)).filter(|it| it.is_file()).unwrap_or(NAME.into());
    let mut command;
    if toolchain.is_under_wine() {
        command = emulated::command(include_str!("windows_loader.c"), toolchain, private_dir)?;
        command.args([&loader, &driver.library]);
    } else {
        command = Command::new(files::current_exe()?);
        command.args(["probe", "--loader", loader.as_str(), "--", driver.library.as_str()]);
    }
    driver.ask(command, environment, |answer| Some(judge(answer.split_once("cacl-end")?.0)))
}

fn judge(answer: &str) -> Option<String> {
    let with = |mark| answer.lines().filter_map(move |line| line.strip_prefix(mark));
    let has = |mark| with(mark).next().is_some();
    let others = Vec::from_iter(with("cacl-other ").map(|name| format!("`{name}`"))).join(", ");
    let seen = if others.is_empty() { "no platform" } else { &others };
    let problem = match has("cacl-own ") {
        true if others.is_empty() => return None,
        true => format!("{NAME} would show it {others} too, as nothing hides a driver on Windows"),
        false if has("cacl-no-loader") => format!("there is no {NAME} in bin or on PATH"),
        false if has("cacl-elevated") => format!(
            "{NAME} would show it {seen}, and not its own driver: Khronos's loader ignores \
             OCL_ICD_FILENAMES in an elevated process"
        ),
        false => format!(
            "{NAME} would show it {seen}, and not its own driver: it does not read OCL_ICD_FILENAMES"
        ),
    };
    Some(problem + "; --link direct needs no loader")
}

/// The child process.
pub fn run(loader: &str, driver: &str) -> Result {
    // SAFETY: a driver's initialisers may do anything, which is why this is a process of its own.
    let Ok(loader) = (unsafe { Library::new(loader) }) else {
        println!("cacl-no-loader\ncacl-end");
        return Ok(());
    };
    let loader = Box::leak(Box::new(loader));
    // SAFETY: these are the functions' types.
    let (get_platforms, get_info): (clGetPlatformIDs_t, clGetPlatformInfo_t) = unsafe {
        (probe::exported(loader, "clGetPlatformIDs"), probe::exported(loader, "clGetPlatformInfo"))
    };
    if let Some((get_platforms, get_info)) = get_platforms.zip(get_info) {
        // SAFETY: `list` passes room for what it asks.
        let shown = probe::list(|room, into, count| unsafe { get_platforms(room, into, count) });
        let own = probe::platforms(probe::open(driver)?)?;
        for handle in shown {
            let whose = if own.contains(&handle) { "own" } else { "other" };
            println!("\ncacl-{whose} {}", Object(handle, get_info).text(CL_PLATFORM_NAME));
        }
    }
    println!("\n{}cacl-end", if os::is_root() { "cacl-elevated\n" } else { "" });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::judge;

    #[test]
    fn only_the_checks_own_driver_alone_will_do() {
        assert_eq!(judge("noise\r\ncacl-own cacl\r\ncacl-elevated\r\n"), None);
        for (answer, words) in [
            ("cacl-own cacl\r\ncacl-other GPU\r\n", "`GPU` too"),
            ("cacl-other GPU\ncacl-elevated\n", "elevated process"),
            ("cacl-other cacl\n", "`cacl`, and not its own driver: it does not read"),
            ("cacl-elevated\n", "no platform"),
            ("cacl-no-loader\n", "there is no OpenCL.dll"),
        ] {
            assert!(judge(answer).unwrap().contains(words), "{answer}");
        }
    }
}
