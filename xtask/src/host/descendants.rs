//! Makes sure that no process that this one started outlives it.

use super::signals::send;
use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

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
pub fn living(spared: &[i32]) -> Vec<i32> {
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
pub fn kill(spared: &[i32]) {
    for _ in 0..20 {
        let living = living(spared);
        if living.is_empty() {
            return;
        }
        living.into_iter().for_each(|id| send(id, libc::SIGKILL));
        std::thread::sleep(Duration::from_millis(5));
    }
}
