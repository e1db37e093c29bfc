//! One run of the program under the debugger: its processes, and the socket that its launches come to.

use crate::check::{self, Attempt, Inbox, Job};
use crate::error::{Cannot, Error, Result};
use crate::host::descendants::Descendants;
use crate::host::process::{self, Ending};
use crate::os::ProcessGroup;
use crate::{files, os};
use cacl_protocol::debug::{Channel, Port};
use cacl_protocol::{Listener, env};
use std::io::{self, ErrorKind::PermissionDenied};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use tempfile::TempDir;

pub struct Program<'a> {
    job: &'a Job<'a>,
    processes: Processes,
    ending: Receiver<Ending>,
    launches: Receiver<Channel>,
    inbox: Inbox,
    _group: ProcessGroup,
    _directories: [TempDir; 2],
}

/// Kills them when it is dropped.
struct Processes(Option<Descendants>);

impl Drop for Processes {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Descendants::kill);
    }
}

impl<'a> Program<'a> {
    pub fn start(job: &'a Job<'a>) -> Result<Self> {
        // A socket's path must be short, which one in the build directory may not be.
        let private =
            os::private_dir().cannot("create a directory in", std::env::temp_dir().display())?;
        let socket = private.path().join("socket");
        let port = Port::open(&socket).cannot("listen at", socket.display())?;
        let (sender, launches) = mpsc::channel();
        std::thread::spawn(move || {
            // Another user's attempt must not end the session.
            let is_refused =
                |it: &io::Result<_>| matches!(it, Err(why) if why.kind() == PermissionDenied);
            let attempts = std::iter::repeat_with(|| port.accept()).filter(|it| !is_refused(it));
            attempts.map_while(io::Result::ok).try_for_each(|channel| sender.send(channel))
        });

        let parent = job.project.private_dir();
        let reports = tempfile::tempdir_in(&parent).cannot("create a directory in", &parent)?;
        let inbox = Inbox::create(&files::utf8(reports.path().into())?)?;
        if job.directory.starts_with(&job.project.build_dir) {
            files::create_dir(&job.directory)?;
        }
        job.directory.metadata().cannot("run in", &job.directory)?;
        let mut command = Command::new(&job.argv[0]);
        // The debugger's commands come on standard input.
        command.args(&job.argv[1..]).current_dir(&job.directory).stdin(Stdio::null());
        job.environment.apply(&mut command);
        // PyOpenCL would otherwise load binaries that it saved without debug information.
        command.env(env::DEBUGGER, &socket).env("PYOPENCL_NO_CACHE", "1");
        inbox.listen_to(&mut command, Listener { shows_findings: true, ..Listener::default() })?;
        // In a group of its own, it does not get the Ctrl-C that is meant to stop a kernel.
        let processes = Processes(Some(Descendants::track()));
        let (_group, ending) = process::start_group(command).map_err(Error::failed)?;
        Ok(Program {
            job,
            processes,
            ending,
            launches,
            inbox,
            _group,
            _directories: [private, reports],
        })
    }

    pub fn next_launch(&self, patience: Duration) -> Option<Channel> {
        self.launches.recv_timeout(patience).ok()
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending.try_recv().ok()
    }

    /// Kills what is left of it, and gives what its runtime reported.
    pub fn finish(self) -> Attempt {
        drop(self.processes);
        check::observe(self.job, &self.inbox.collect(self.job))
    }
}
