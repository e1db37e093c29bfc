//! Times how reading and planning grow with a project: `cacl list` on 200 targets with 500 checks,
//! then on ten times as many. A ratio near ten is linear.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// One library, one data file, one generated header and one group for every ten executables.
fn generate(root: &Path, executables: usize) -> Result {
    let mut manifest = String::from("project.name = 'bench'\n");
    for n in 0..executables / 10 {
        fs::write(root.join(format!("data{n}.in")), "")?;
        writeln!(manifest, "[[configure]]\ninput = 'data{n}.in'\noutput = 'config{n}.h'")?;
        writeln!(manifest, "[[copy]]\nname = 'data{n}'\nfiles = 'data{n}.in'\nto = 'share'")?;
        writeln!(
            manifest,
            "[[library]]\nname = 'lib{n}'\nsources = ['a.c', '{{generated:config{n}.h}}']"
        )?;
        writeln!(manifest, "[[group]]\nname = 'group{n}'\nmembers = 'check{n}'")?;
    }
    for n in 0..executables {
        let library = n / 10;
        writeln!(
            manifest,
            "[[executable]]\nname = 'app{n}'\nsources = 'a.c'\nlibraries = 'lib{library}'"
        )?;
    }
    for n in 0..executables * 5 / 2 {
        let program = n % executables;
        writeln!(
            manifest,
            "[[check]]\nname = 'check{n}'\ncommand = ['app{program}', '{n}']\ngroups = 'of{program}'"
        )?;
    }
    fs::write(root.join("a.c"), "")?;
    Ok(fs::write(root.join("ca.toml"), manifest)?)
}

/// The shortest of several runs, in milliseconds.
fn time(program: &str, executables: usize) -> Result<f64> {
    let directory = tempfile::tempdir()?;
    generate(directory.path(), executables)?;
    let mut best = f64::INFINITY;
    for _ in 0..11 {
        let started = Instant::now();
        let status = Command::new(program)
            .arg("list")
            .current_dir(&directory)
            .stdout(Stdio::null())
            .status()?;
        if !status.success() {
            return Err(format!("{program} list ended with {status}").into());
        }
        best = best.min(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(best)
}

/// Paths after `--` name other builds of cacl to time too.
fn main() -> Result {
    println!("| program | 200 targets, ms | 2,000 targets, ms | ratio |\n|---|---|---|---|");
    let others = env::args().skip(1).filter(|word| !word.starts_with('-'));
    for program in [env!("CARGO_BIN_EXE_cacl").to_owned()].into_iter().chain(others) {
        let (small, large) = (time(&program, 200)?, time(&program, 2000)?);
        println!("| {program} | {small:.1} | {large:.1} | {:.1} |", large / small);
    }
    Ok(())
}
