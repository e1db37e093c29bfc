//! The standard streams: where output goes, and which process group is in the terminal's foreground.

use super::ProcessGroup;
use rustix::process::{Pid, Signal, getpgrp};
use rustix::stdio::{dup2_stderr, dup2_stdout, stderr, stdin, stdout};
use rustix::termios::{tcgetpgrp, tcsetpgrp};
use std::{fs::File, io};

/// Sends standard output and standard error to these files, also for later children. Returns where
/// they went before.
pub fn replace_output([output, errors]: [&File; 2]) -> io::Result<[File; 2]> {
    let before = [stdout().try_clone_to_owned()?.into(), stderr().try_clone_to_owned()?.into()];
    dup2_stdout(output)?;
    dup2_stderr(errors)?;
    Ok(before)
}

/// Whether this process is in the foreground.
pub fn has_terminal() -> bool {
    tcgetpgrp(stdin()).is_ok_and(|group| group == getpgrp())
}

/// Puts a process group in the foreground, until this is dropped.
pub struct Foreground(Pid);

impl Foreground {
    /// `None` if this process is not in the foreground itself.
    pub fn give_to(group: &ProcessGroup) -> Option<Self> {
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
