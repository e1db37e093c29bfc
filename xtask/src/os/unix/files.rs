//! Links, permissions, owners and inodes.

use rustix::process::geteuid;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use std::os::unix::fs::symlink;

pub fn is_root() -> bool {
    geteuid().is_root()
}

/// Whether `path` still leads to the open file.
pub fn is_same_file(file: &fs::File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    Ok(path.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
}

pub fn touch_directory(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.set_modified(SystemTime::now())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

/// Lets every user read a file, and run it if its owner can, whatever the umask was.
pub fn share_with_all_users(path: &Path) -> io::Result<()> {
    let mode = if is_executable(path) { 0o755 } else { 0o644 };
    fs::set_permissions(path, PermissionsExt::from_mode(mode))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.mode() & 0o100 != 0)
}

/// A new temporary directory that no other user can enter.
pub fn private_dir() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("cacl-").permissions(PermissionsExt::from_mode(0o700)).tempdir()
}

/// Creates `NAME-UID` in the temporary directory. `None` if another user could write there.
pub fn private_temp_dir(name: &str) -> Option<PathBuf> {
    let user = geteuid().as_raw();
    let directory = std::env::temp_dir().join(format!("{name}-{user}"));
    fs::DirBuilder::new().mode(0o700).recursive(true).create(&directory).ok()?;
    let found = fs::symlink_metadata(&directory).ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0).then_some(directory)
}

/// The last change to a file.
pub struct Change {
    pub time: SystemTime,
    /// Numbers of which at least one differs after any edit or replacement.
    pub evidence: [i64; 6],
}

impl Change {
    /// The inode's change time catches an edit that keeps both the size and the modification time.
    pub fn of(file: &Metadata) -> Self {
        let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let (size, inode) = (file.size() as i64, file.ino() as i64);
        Change {
            time: SystemTime::UNIX_EPOCH + since_epoch,
            evidence: [
                file.mtime(),
                file.mtime_nsec(),
                file.ctime(),
                file.ctime_nsec(),
                size,
                inode,
            ],
        }
    }
}
