//! Which process group has the terminal.

use super::signals::send;

fn own_group() -> i32 {
    // SAFETY: getpgrp has no preconditions and cannot fail.
    unsafe { libc::getpgrp() }
}

/// Whether this process is in the foreground of the terminal on its standard input.
pub fn is_ours() -> bool {
    // SAFETY: tcgetpgrp takes an integer and touches no memory.
    own_group() == unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) }
}

/// Puts a process group in the terminal's foreground, until this is dropped.
pub struct Foreground(i32);

impl Foreground {
    pub fn give_to(group: i32) -> Option<Self> {
        is_ours().then(|| {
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
