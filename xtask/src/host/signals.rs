//! Remembers Ctrl-C and other requests to stop, so that waiting loops can end their children first.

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
    WATCHING.call_once(|| crate::os::catch_stop_signals(&RECEIVED));
}

pub fn received() -> Option<i32> {
    Some(RECEIVED.load(Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
}

/// As [`received`], and forgets the signal.
pub fn take() -> Option<i32> {
    Some(RECEIVED.swap(0, Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
}

/// Records a signal as received: one that was taken earlier, or a Ctrl-C that went only to a check
/// that had the terminal.
pub fn pretend(signal: i32) {
    RECEIVED.store(signal as usize, Ordering::Relaxed);
}

pub fn stop_if_received() -> Result {
    received().map_or(Ok(()), |signal| Err(Error::interrupted(signal)))
}
