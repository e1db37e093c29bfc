//! Runs a command in a process group of its own, and leaves none of that group behind.

use super::signals;
use crate::os::{self, Foreground, INTERRUPT, ProcessGroup};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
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
        let crash = os::ending_signal(status).map(Ending::Signalled);
        crash.or(status.code().map(Ending::Exited)).unwrap_or(Ending::Signalled(0))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "exited with status {code}"),
            Ending::Signalled(signal) => write!(f, "was killed by {}", os::signal_name(*signal)),
            Ending::TimedOut(limit) => write!(f, "timed out after {} s", limit.as_secs_f64()),
            Ending::Interrupted => write!(f, "was interrupted"),
            Ending::NotStarted(program, cause) => write!(f, "cannot start {program}: {cause}"),
        }
    }
}

/// The children that a thread is waiting for.
fn awaited() -> MutexGuard<'static, Vec<i32>> {
    static AWAITED: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    AWAITED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reaps the children that have ended, unless this module started them and wants their status.
pub(super) fn reap_orphans() {
    let awaited = awaited();
    while let Some(id) = os::ended_child().filter(|id| !awaited.contains(id)) {
        os::reap(id);
    }
}

/// Returns the child's group, and where its ending will arrive.
pub fn start_group(command: Command) -> Result<(ProcessGroup, mpsc::Receiver<Ending>), Ending> {
    start(command, ProcessGroup::spawn)
}

/// `spawn` gives the child, and something by which to signal it.
fn start<T>(
    mut command: Command,
    spawn: impl FnOnce(&mut Command) -> io::Result<(Child, T)>,
) -> Result<(T, mpsc::Receiver<Ending>), Ending> {
    let program = command.get_program().display().to_string();
    // Locked first, as the child may end at once.
    let mut children = awaited();
    let (mut child, address) =
        spawn(&mut command).map_err(|cause| Ending::NotStarted(program.clone(), cause))?;
    let (id, (sender, receiver)) = (child.id() as i32, mpsc::channel());
    children.push(id);
    std::thread::spawn(move || {
        let status = child.wait();
        awaited().retain(|other| *other != id);
        sender
            .send(status.map_or_else(|cause| Ending::NotStarted(program, cause), Ending::from))
            .ok()
    });
    Ok((address, receiver))
}

/// Runs a command to its end. At a timeout, `at_timeout` is called before the command is killed.
/// With `terminal`, the command runs in the foreground of this process's terminal.
pub fn run(
    command: Command,
    timeout: Option<Duration>,
    terminal: bool,
    at_timeout: impl FnOnce(),
) -> Ending {
    let (group, receiver) = match start_group(command) {
        Ok(started) => started,
        Err(ending) => return ending,
    };
    let (started, foreground) =
        (Instant::now(), terminal.then(|| Foreground::give_to(&group)).flatten());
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
        group.ask_to_end();
        receiver.recv_timeout(GRACE).ok();
    }
    group.kill();
    if foreground.is_some() && matches!(ending, Ending::Signalled(INTERRUPT)) {
        signals::pretend(INTERRUPT);
        return Ending::Interrupted;
    }
    ending
}

/// Runs a command in this process group and with this terminal, and forwards signals to it.
pub fn run_in_foreground(command: Command) -> Ending {
    signals::watch();
    let spawn = |command: &mut Command| {
        let child = os::spawn(command)?;
        let id = child.id() as i32;
        Ok((child, id))
    };
    let (id, receiver) = match start(command, spawn) {
        Ok(started) => started,
        Err(ending) => return ending,
    };
    loop {
        if let Ok(ending) = receiver.recv_timeout(signals::POLL) {
            return ending;
        }
        // A terminal sends Ctrl-C to the whole group, and a debugger must not get it twice.
        let from_terminal = |signal: &i32| *signal == INTERRUPT && os::has_terminal();
        if let Some(signal) = signals::take().filter(|signal| !from_terminal(signal)) {
            os::send_signal(id, signal);
        }
    }
}
