//! Which process group is in the foreground of the terminal on standard input.

use super::ProcessGroup;
use rustix::process::{Pid, Signal, getpgrp};
use rustix::stdio::stdin;
use rustix::termios::{tcgetpgrp, tcsetpgrp};

/// Whether this process is in the foreground.
pub fn has_terminal() -> bool {
    tcgetpgrp(stdin()).is_ok_and(|group| group == getpgrp())
}

/// Puts a process group in the foreground, until this is dropped.
pub struct Foreground(Pid);

impl Foreground {
    /// `None` if this process is not in the foreground itself.
    pub fn give_to(group: ProcessGroup) -> Option<Self> {
        has_terminal().then(|| {
            set_foreground(group.0);
            // The group is stopped if it has tried the terminal already.
            group.send(Signal::CONT);
            Foreground(getpgrp())
        })
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        set_foreground(self.0);
    }
}

/// Ignores SIGTTOU meanwhile, which would stop a process that does this from the background.
fn set_foreground(group: Pid) {
    // SAFETY: ignoring a signal runs none of our code, and the disposition is put back as it was.
    unsafe {
        let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        tcsetpgrp(stdin(), group).ok();
        libc::signal(libc::SIGTTOU, before);
    }
}
