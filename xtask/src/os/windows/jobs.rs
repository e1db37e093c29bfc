//! Job objects, which hold a process and all that it starts.

use super::{checked, owned};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

/// The exit status of a process that cacl kills: what a Unix shell gives for SIGKILL.
pub(super) const KILLED: u32 = 137;

pub(super) struct Job(OwnedHandle);

impl Job {
    /// A new job that holds one process. `limits` are `JOB_OBJECT_LIMIT_*` flags.
    pub fn around(process: RawHandle, limits: u32) -> io::Result<Job> {
        let mut settings = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        settings.BasicLimitInformation.LimitFlags = limits;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&settings) as u32);
        // SAFETY: the handle is a new one, `settings` is of that class, and the system checks `process`.
        unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            let handle = job.as_raw_handle();
            checked(SetInformationJobObject(handle, class, (&raw const settings).cast(), size))?;
            checked(AssignProcessToJobObject(handle, process))?;
            Ok(Job(job))
        }
    }

    pub fn holds(&self, process: &OwnedHandle) -> bool {
        let mut is_inside = 0;
        // SAFETY: both handles are open, and the call writes only the answer.
        unsafe { IsProcessInJob(process.as_raw_handle(), self.0.as_raw_handle(), &mut is_inside) };
        is_inside != 0
    }
}

/// Starts a child that ends even when this process is killed outright. Its own children go on.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let limits = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let (child, job) = spawn_in_job(command, 0, limits)?;
    // The system closes it when this process ends.
    std::mem::forget(job);
    Ok(child)
}

/// The child waits until it is in the job, or it might start another that is not.
fn spawn_in_job(command: &mut Command, flags: u32, limits: u32) -> io::Result<(Child, Job)> {
    let mut child = command.creation_flags(CREATE_SUSPENDED | flags).spawn()?;
    let job = Job::around(child.as_raw_handle(), limits);
    let job = job.and_then(|job| resume(&child).map(|()| job)).inspect_err(|_| drop(child.kill()));
    Ok((child, job?))
}

/// `std` keeps the handle of the child's thread to itself, so this looks among all threads.
fn resume(child: &Child) -> io::Result<()> {
    let size = size_of::<THREADENTRY32>() as u32;
    let mut entry = THREADENTRY32 { dwSize: size, ..Default::default() };
    // SAFETY: the handles are new ones, and the calls write only `entry`.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        checked(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != child.id() {
            checked(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        checked((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// A child and all that it starts. They are killed when this is dropped, or this process ends.
pub struct ProcessGroup(Job);

impl ProcessGroup {
    /// The child does not get the console's Ctrl-C.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let limits = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (child, job) = spawn_in_job(command, CREATE_NEW_PROCESS_GROUP, limits)?;
        Ok((child, ProcessGroup(job)))
    }

    /// Windows has no request that every process would hear.
    pub fn ask_to_end(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.0.as_raw_handle(), KILLED) };
    }
}
