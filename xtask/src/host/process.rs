//! Runs a command in a process group of its own, and leaves none of that group behind.

use super::terminal::{self, Foreground};
use super::{descendants, signals};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, io};

/// How long a group has between being asked to end and being killed.
const GRACE: Duration = Duration::from_secs(2);

pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    Interrupted,
    NotStarted(String, io::Error),
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        status
            .code()
            .map_or_else(|| Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "exited with status {code}"),
            Ending::Signalled(signal) => write!(f, "was killed by {}", signals::name(*signal)),
            Ending::TimedOut(limit) => write!(f, "timed out after {} s", limit.as_secs_f64()),
            Ending::Interrupted => write!(f, "was interrupted"),
            Ending::NotStarted(program, cause) => write!(f, "cannot start {program}: {cause}"),
        }
    }
}

/// Returns the child's id, and where its ending will arrive.
fn start(mut command: Command) -> Result<(i32, mpsc::Receiver<Ending>), Ending> {
    descendants::die_with_parent(&mut command);
    let program = command.get_program().display().to_string();
    let mut child = command.spawn().map_err(|cause| Ending::NotStarted(program.clone(), cause))?;
    let (id, (sender, receiver)) = (child.id() as i32, mpsc::channel());
    std::thread::spawn(move || {
        sender
            .send(
                child.wait().map_or_else(|cause| Ending::NotStarted(program, cause), Ending::from),
            )
            .ok()
    });
    Ok((id, receiver))
}

/// `at_timeout` is called while the command still lives. With `terminal` the group has the
/// terminal, if this process had it.
pub fn run(
    mut command: Command,
    timeout: Option<Duration>,
    terminal: bool,
    at_timeout: impl FnOnce(),
) -> Ending {
    command.process_group(0);
    let (group, receiver) = match start(command) {
        Ok(started) => started,
        Err(ending) => return ending,
    };
    let (started, foreground) =
        (Instant::now(), terminal.then(|| Foreground::give_to(group)).flatten());
    let ending = loop {
        if let Ok(ending) = receiver.recv_timeout(signals::POLL) {
            break ending;
        }
        if signals::received().is_some() {
            break Ending::Interrupted;
        }
        if let Some(limit) = timeout.filter(|limit| started.elapsed() >= *limit) {
            at_timeout();
            break Ending::TimedOut(limit);
        }
    };
    if matches!(ending, Ending::Interrupted | Ending::TimedOut(_)) {
        signals::send(-group, libc::SIGTERM);
        signals::send(-group, libc::SIGCONT);
        receiver.recv_timeout(GRACE).ok();
    }
    signals::send(-group, libc::SIGKILL);
    if foreground.is_some() && matches!(ending, Ending::Signalled(libc::SIGINT)) {
        signals::pretend(libc::SIGINT);
        return Ending::Interrupted;
    }
    ending
}

/// Runs a command as a shell's `exec` would seem to: in this process group, with this terminal.
pub fn run_in_foreground(command: Command) -> Ending {
    signals::watch();
    let (id, receiver) = match start(command) {
        Ok(started) => started,
        Err(ending) => return ending,
    };
    loop {
        if let Ok(ending) = receiver.recv_timeout(signals::POLL) {
            return ending;
        }
        // A terminal sends Ctrl-C to the whole group, and a debugger must not get it twice.
        let from_terminal = |signal: &i32| *signal == libc::SIGINT && terminal::is_ours();
        if let Some(signal) = signals::take().filter(|signal| !from_terminal(signal)) {
            signals::send(id, signal);
        }
    }
}
