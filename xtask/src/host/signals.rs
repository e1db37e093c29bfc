//! Signals: noticing Ctrl-C, and making sure that no child outlives this process.

use crate::error::{Error, Result};
use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

/// How often a waiting loop looks at [`received`].
pub const POLL: Duration = Duration::from_millis(50);

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on the signals that would end this process only set a flag.
pub fn watch() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // `nohup` must keep working.
        let hangup = (!is_ignored(libc::SIGHUP)).then_some(libc::SIGHUP);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGQUIT].into_iter().chain(hangup) {
            signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize).ok();
        }
    });
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn received() -> Option<i32> {
    Some(RECEIVED.load(Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
}

/// As [`received`], and forgets the signal.
pub fn take() -> Option<i32> {
    Some(RECEIVED.swap(0, Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
}

/// For a Ctrl-C that only a check with the terminal saw.
pub fn interrupt() {
    RECEIVED.store(libc::SIGINT as usize, Ordering::Relaxed);
}

pub fn stop_if_received() -> Result {
    received().map_or(Ok(()), |signal| Err(Error::interrupted(signal)))
}

/// Rust ignores SIGPIPE, which would turn `cacl list | head` into a panic.
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: the default disposition runs none of our code.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// A negative id means a process group.
pub fn send(id: i32, signal: i32) {
    // SAFETY: kill touches no memory; a process that is gone is an error, which does not matter.
    unsafe { libc::kill(id, signal) };
}

pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), Into::into)
}

/// Makes the descendants that leave their process group, or lose their parent, stay ours.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    // SAFETY: this option takes an integer and touches no memory.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)
    };
}

/// Ends the child even when this process is killed outright.
pub fn die_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            Ok(())
        })
    };
}

/// The living processes below this one, except those at or below `spared`.
pub fn descendants(spared: &[i32]) -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    let parent_of = |entry: std::fs::DirEntry| {
        let id: i32 = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let mut fields = status.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z" && !spared.contains(&id))?;
        Some((fields.next()?.parse().ok()?, id))
    };
    for (parent, id) in
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_of)
    {
        children.entry(parent).or_default().push(id);
    }
    let mut found = children.remove(&(std::process::id() as i32)).unwrap_or_default();
    let mut next = 0;
    while let Some(id) = found.get(next) {
        found.extend(children.remove(id).unwrap_or_default());
        next += 1;
    }
    found
}

/// Repeats, as a process may start another before it dies.
pub fn kill_descendants(spared: &[i32]) {
    for _ in 0..20 {
        let living = descendants(spared);
        if living.is_empty() {
            return;
        }
        living.into_iter().for_each(|id| send(id, libc::SIGKILL));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn own_group() -> i32 {
    // SAFETY: getpgrp has no preconditions and cannot fail.
    unsafe { libc::getpgrp() }
}

/// Whether this process is in the foreground of the terminal on its standard input.
pub fn has_terminal() -> bool {
    // SAFETY: tcgetpgrp takes an integer and touches no memory.
    own_group() == unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) }
}

/// Puts a process group in the terminal's foreground, until this is dropped.
pub struct Foreground(i32);

impl Foreground {
    pub fn give_to(group: i32) -> Option<Self> {
        has_terminal().then(|| {
            set_foreground(group);
            // The group is stopped if it has tried the terminal already.
            send(-group, libc::SIGCONT);
            Foreground(own_group())
        })
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        set_foreground(self.0);
    }
}

fn set_foreground(group: i32) {
    // SAFETY: these calls take integers, and the disposition is put back as it was. Taking the
    // terminal from the background would otherwise stop this process.
    unsafe {
        let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        libc::tcsetpgrp(libc::STDIN_FILENO, group);
        libc::signal(libc::SIGTTOU, before);
    }
}
