//! Asks a cross-build's driver about its devices. This program cannot load such a driver, so
//! `emulated.c` is built for the target and run under the emulator.

use super::probe::{Answers, describe};
use super::{Device, Driver};
use crate::error::{Cannot, Error, Result};
use crate::files;
use crate::host::{self, Environment, Os, Toolchain};
use crate::stamp::Stamp;
use crate::text::{self, words};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::HashMap;
use std::process::{Command, Stdio};

const SOURCE: &str = include_str!("emulated.c");

/// `private_dir` keeps the program for later runs.
pub fn probe(
    driver: &Driver,
    toolchain: &Toolchain,
    private_dir: &Utf8Path,
    environment: &Environment,
) -> Result<Vec<Device>> {
    let mut command = command(SOURCE, toolchain, private_dir)?;
    command.arg(host::loadable(&driver.library));
    driver.ask(command, environment, parse)
}

/// Builds a C program for the target, and gives the command that runs it.
pub(super) fn command(
    source: &str,
    toolchain: &Toolchain,
    private_dir: &Utf8Path,
) -> Result<Command> {
    let program = build(source, toolchain, private_dir)?;
    let words = [&toolchain.emulator[..], &[program.into()]].concat();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    Ok(command)
}

fn build(source: &str, toolchain: &Toolchain, private_dir: &Utf8Path) -> Result<Utf8PathBuf> {
    let (compiler, platform) = (&toolchain.c, &toolchain.platform);
    let stamps = Vec::from_iter(compiler.programs.iter().map(|path| Stamp::of(path).value));
    let key = text::hash((source, &compiler.words, &compiler.flags, stamps));
    let (directory, name) =
        (private_dir.join(format!("probe-{key:x}")), platform.executable("probe"));
    let program = directory.join(&name);
    if program.exists() {
        return Ok(program);
    }
    files::write(&directory.join("probe.c"), source)?;
    // Under another name until it is whole, in case this run is interrupted.
    let unfinished = platform.executable("unfinished");
    let arguments = match platform.os {
        _ if platform.is_msvc() => words!["/nologo", "/w", "probe.c", format!("/Fe{unfinished}")],
        Os::Linux => words!["-w", "probe.c", "-o", unfinished, "-ldl"],
        Os::Mac | Os::Windows => words!["-w", "probe.c", "-o", unfinished],
    };
    let mut command = compiler.command();
    command.args(&compiler.flags).args(arguments).current_dir(&directory).stdin(Stdio::null());
    let output = command.output().cannot("start", compiler.program())?;
    if !output.status.success() {
        let diagnostics = [output.stdout, output.stderr].concat();
        return Err(Error::failed(format_args!(
            "{}the program that lists the target's devices did not build",
            String::from_utf8_lossy(&diagnostics)
        )));
    }
    std::fs::rename(directory.join(unfinished), &program).cannot("create", &program)?;
    Ok(program)
}

/// One device's answers by query, each both as a number and as bytes.
#[derive(Default)]
struct Printed(HashMap<u32, (u64, Vec<u8>)>);

impl Answers for Printed {
    fn bytes(&self, query: u32) -> Vec<u8> {
        self.0.get(&query).map(|(_, bytes)| bytes.clone()).unwrap_or_default()
    }

    fn number(&self, query: u32) -> u64 {
        self.0.get(&query).map_or(0, |(number, _)| *number)
    }
}

/// `None` if the program did not get to its end.
fn parse(output: &str) -> Option<Vec<Device>> {
    let (output, _) = output.split_once("cacl-end")?;
    let mut platforms: Vec<(String, Vec<Printed>)> = Vec::new();
    for line in output.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["cacl-platform", name] => {
                platforms.push((super::probe::text(&hex::decode(name).ok()?), Vec::new()))
            }
            ["cacl-device"] => platforms.last_mut()?.1.push(Printed::default()),
            ["cacl-answer", query, number, bytes] => {
                let answer = (number.parse().ok()?, hex::decode(bytes).ok()?);
                platforms.last_mut()?.1.last_mut()?.0.insert(query.parse().ok()?, answer);
            }
            // The driver and the emulator may print too.
            _ => {}
        }
    }
    let devices = platforms.iter().enumerate().flat_map(|(platform_index, (name, devices))| {
        let numbered = devices.iter().enumerate();
        numbered.map(move |(index, device)| describe(name, platform_index, device, index))
    });
    Some(devices.collect())
}
