//! Runs a program from inside an application that we don't control.
//!
//! Its input and output are files. A pipe could raise SIGPIPE in the host, or be held open by a
//! child that another thread forks.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    process::{Command, ExitStatus},
};

pub struct Finished {
    pub output: Vec<u8>,
    pub messages: String,
    /// `None` doesn't prove success: a host that ignores SIGCHLD, or reaps children itself, hides
    /// the status. So the caller must check the output too.
    pub failure: Option<ExitStatus>,
}

pub fn run(mut command: Command, input: &[u8]) -> io::Result<Finished> {
    let (mut stdin, stdout, stderr) = (scratch_file()?, scratch_file()?, scratch_file()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // What is preloaded into the host, such as a sanitizer, is not meant for the compiler.
    command.env_remove("LD_PRELOAD");
    let mut child = command.spawn().map_err(|error| {
        io::Error::other(format!("can't run {}: {error}", command.get_program().display()))
    })?;
    let failure = child.wait().ok().filter(|status| !status.success());
    let messages = String::from_utf8_lossy(&contents(stderr)?).into_owned();
    Ok(Finished { output: contents(stdout)?, messages, failure })
}

fn scratch_file() -> io::Result<File> {
    tempfile::tempfile().map_err(|error| {
        let dir = std::env::temp_dir();
        let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
        let advice = format!("set {variable} to a writable directory");
        io::Error::other(format!("can't write in {}: {error}; {advice}", dir.display()))
    })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl From<io::Error> for crate::Error {
    fn from(error: io::Error) -> Self {
        crate::Error::Failed(format!("error: {error}\n"))
    }
}
