//! Process groups, and the tree of processes.

use super::send_signal;
use rustix::process::{self, Pid, Signal};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// A child and all that it starts, except those that leave the group.
///
/// `process-wrap` signals a group only through the child's handle, which here belongs to the thread
/// that is waiting for the child.
pub struct ProcessGroup(pub(super) Pid);

impl ProcessGroup {
    /// The child leads a new group.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = spawn(command.process_group(0))?;
        let group = ProcessGroup(Pid::from_child(&child));
        Ok((child, group))
    }

    /// A stopped process is resumed, so that it can handle the request.
    pub fn ask_to_end(&self) {
        self.send(Signal::TERM);
        self.send(Signal::CONT);
    }

    pub fn kill(&self) {
        self.send(Signal::KILL);
    }

    /// It does not matter if the group is gone.
    pub(super) fn send(&self, signal: Signal) {
        process::kill_process_group(self.0, signal).ok();
    }
}

pub fn kill(id: i32) {
    send_signal(id, Signal::KILL.as_raw());
}

/// Makes this process the parent of any descendant whose own parent ends (a "subreaper"). macOS
/// cannot, so there such a process is only reached through its group.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid())).ok();
}

/// A child that has ended, which stays a zombie until it is reaped.
pub fn ended_child() -> Option<i32> {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros is a valid `siginfo_t`. The call fills it in, or else leaves the id at 0.
    // `rustix` has this call too, but does not tell the id.
    let id = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_ALL, 0, &mut info, flags);
        info.si_pid()
    };
    (id > 0).then_some(id)
}

pub fn reap(child: i32) {
    process::waitpid(Pid::from_raw(child), process::WaitOptions::NOHANG).ok();
}

/// Starts a child. On Linux it ends even when this process is killed outright; macOS has no such setting.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(target_os = "linux")]
    die_with_parent(command);
    command.spawn()
}

#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut Command) {
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            process::set_parent_process_death_signal(Some(Signal::KILL)).ok();
            Ok(())
        })
    };
}

/// The id of each process that is not a zombie, and that of its parent.
#[cfg(target_os = "linux")]
pub fn living_processes() -> impl Iterator<Item = (i32, i32)> {
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let mut fields = status.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        Some((id, fields.next()?.parse().ok()?))
    })
}

#[cfg(target_os = "macos")]
pub fn living_processes() -> impl Iterator<Item = (i32, i32)> {
    // SAFETY: with no buffer, the call only counts.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    // More may start meanwhile.
    let mut ids = vec![0i32; 2 * count.max(0) as usize];
    // SAFETY: the call writes at most the number of bytes that it is given.
    let count =
        unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as i32) };
    ids.truncate(count.max(0) as usize);
    ids.into_iter().filter_map(|id| {
        let (flavour, size) =
            (libc::PROC_PIDT_SHORTBSDINFO, size_of::<libc::proc_bsdshortinfo>() as i32);
        // SAFETY: all zeros is a valid description, of which the call writes at most `size` bytes.
        let (written, info) = unsafe {
            let mut info: libc::proc_bsdshortinfo = std::mem::zeroed();
            (libc::proc_pidinfo(id, flavour, 0, (&raw mut info).cast(), size), info)
        };
        (written == size && info.pbsi_status != libc::SZOMB).then_some((id, info.pbsi_ppid as i32))
    })
}
