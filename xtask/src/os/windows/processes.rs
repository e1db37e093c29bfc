//! The tree of processes, and this one's privileges.

use super::jobs::{Job, KILLED};
use super::{checked, owned};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::sync::OnceLock;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, SECURITY_MAX_SID_SIZE, TOKEN_MANDATORY_LABEL,
    TOKEN_QUERY, TokenIntegrityLevel,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_TERMINATE, TerminateProcess,
};

/// Holds this process and all its descendants.
static FAMILY: OnceLock<Option<Job>> = OnceLock::new();

fn open(id: i32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is a new one.
    unsafe { owned(OpenProcess(access, 0, id as u32)) }
}

pub fn kill(id: i32) {
    if let Ok(process) = open(id, PROCESS_TERMINATE) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(process.as_raw_handle(), KILLED) };
    }
}

/// From now on [`living_processes`] gives a descendant whose parent has ended as this one's child.
pub fn adopt_orphans() {
    // SAFETY: the call has no preconditions.
    FAMILY.get_or_init(|| Job::around(unsafe { GetCurrentProcess() }, 0).ok());
}

/// Windows has no zombies.
pub fn ended_child() -> Option<i32> {
    None
}

pub fn reap(_child: i32) {}

/// The id of each descendant, and that of its parent. Other processes are left out: each keeps the
/// id of a parent that has ended, and that may now be the id of one of ours.
pub fn living_processes() -> impl Iterator<Item = (i32, i32)> {
    let (own, family) = (std::process::id() as i32, FAMILY.get().and_then(Option::as_ref));
    let is_descendant = |id: i32| {
        let process = open(id, PROCESS_QUERY_LIMITED_INFORMATION).ok().filter(|_| id != own);
        family.zip(process).is_some_and(|(family, process)| family.holds(&process))
    };
    let mut found = all_processes().unwrap_or_default();
    found.retain(|(id, _)| is_descendant(*id));
    let ids: Vec<_> = found.iter().map(|(id, _)| *id).collect();
    found
        .into_iter()
        .map(move |(id, parent)| (id, if ids.contains(&parent) { parent } else { own }))
}

fn all_processes() -> io::Result<Vec<(i32, i32)>> {
    let size = size_of::<PROCESSENTRY32W>() as u32;
    let (mut entry, mut found) = (PROCESSENTRY32W { dwSize: size, ..Default::default() }, vec![]);
    // SAFETY: the handle is a new one, and the calls write only `entry`.
    unsafe {
        let snapshot = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))?;
        let mut has_more = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while has_more != 0 {
            found.push((entry.th32ProcessID as i32, entry.th32ParentProcessID as i32));
            has_more = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    Ok(found)
}

/// Whether this process is elevated, by the test that Khronos's loader makes.
pub fn is_root() -> bool {
    integrity_level().is_ok_and(|level| level > SECURITY_MANDATORY_MEDIUM_RID as u32)
}

fn integrity_level() -> io::Result<u32> {
    /// With room for the identifier that it points to, whose only number is the level.
    #[repr(C)]
    struct Label(TOKEN_MANDATORY_LABEL, [u8; SECURITY_MAX_SID_SIZE as usize]);
    let (mut label, mut token) = (Label(Default::default(), [0; _]), std::ptr::null_mut());
    let (into, size) = ((&raw mut label).cast(), size_of::<Label>() as u32);
    // SAFETY: the handle is a new one, and the query writes at most `size` bytes.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = owned(token)?;
        checked(GetTokenInformation(
            token.as_raw_handle(),
            TokenIntegrityLevel,
            into,
            size,
            &mut 0,
        ))?;
        Ok(*GetSidSubAuthority(label.0.Label.Sid, 0))
    }
}
