//! Noticing Ctrl-C and its like, and sending signals.

use crate::error::{Error, Result};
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

/// For a signal that was taken, or a Ctrl-C that only a check with the terminal saw.
pub fn pretend(signal: i32) {
    RECEIVED.store(signal as usize, Ordering::Relaxed);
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
