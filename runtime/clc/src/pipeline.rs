//! Runs programs joined by pipes, from inside an application that we don't control.
//!
//! The ends are files: a pipe could raise SIGPIPE in the host, or be held open by a child that
//! another thread forks. All programs start at once, because loading LLVM is most of their time.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    process::{Child, Command, ExitStatus, Stdio},
};

pub struct Finished {
    /// What the last program wrote.
    pub output: Vec<u8>,
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub messages: String,
    /// Absent also where the host ignores SIGCHLD or reaps children itself, so the output must
    /// be judged too.
    pub failure: Option<ExitStatus>,
}

pub fn run(commands: Vec<Command>, input: &[u8]) -> io::Result<Finished> {
    let mut stdin = scratch_file()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let output = scratch_file()?;
    let mut children = Vec::new();
    let started = start(commands, stdin.into(), &output, &mut children);
    let mut stages = Vec::new();
    for (mut child, messages) in children {
        let failure = child.wait().ok().filter(|status| !status.success());
        let messages = String::from_utf8_lossy(&contents(messages)?).into_owned();
        stages.push(Stage { messages, failure });
    }
    started?;
    let output = contents(output)?;
    Ok(Finished { output, stages })
}

fn start(
    commands: Vec<Command>,
    mut stdin: Stdio,
    output: &File,
    children: &mut Vec<(Child, File)>,
) -> io::Result<()> {
    let count = commands.len();
    for mut command in commands {
        let messages = scratch_file()?;
        let stdout = match children.len() + 1 == count {
            true => output.try_clone()?.into(),
            false => Stdio::piped(),
        };
        command.stdin(stdin).stdout(stdout);
        // What is preloaded into the host, such as a sanitizer, is not meant for the compiler.
        command.env_remove("LD_PRELOAD");
        let spawned = command.stderr(messages.try_clone()?).spawn();
        let mut child = spawned.map_err(|error| {
            let program = command.get_program().display();
            io::Error::other(format!("can't run {program}: {error}"))
        })?;
        stdin = child.stdout.take().map_or_else(Stdio::null, Stdio::from);
        children.push((child, messages));
    }
    Ok(())
}

fn scratch_file() -> io::Result<File> {
    tempfile::tempfile().map_err(|error| {
        let dir = std::env::temp_dir();
        let advice = "set TMPDIR to a writable directory";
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
