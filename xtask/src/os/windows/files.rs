//! Links, permissions and files' identities.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_ATTRIBUTES,
    GetFileInformationByHandle,
};

/// It needs Developer Mode or elevation, so plans for Windows have no links.
pub fn symlink(target: &str, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (target.replace('/', r"\"), link.as_ref());
    match link.with_file_name(&target).is_dir() {
        true => symlink_dir(target, link),
        false => symlink_file(target, link),
    }
}

/// Whether `path` still leads to the open file.
pub fn is_same_file(file: &File, path: &Path) -> io::Result<bool> {
    let identity = |file: &File| {
        let mut status = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the call writes only `status`.
        super::checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut status) })
            .map(|()| (status.dwVolumeSerialNumber, status.nFileIndexHigh, status.nFileIndexLow))
    };
    let open = identity(file)?;
    Ok(File::open(path).and_then(|named| identity(&named)).is_ok_and(|named| named == open))
}

pub fn touch_directory(path: &Path) -> io::Result<()> {
    // Only this flag opens a directory.
    let mut options = File::options();
    options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(path)?.set_modified(SystemTime::now())
}

/// A file's extension decides that.
pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// A new file has the permissions of its directory.
pub fn share_with_all_users(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_executable(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["exe", "com", "bat", "cmd"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// A new temporary directory that no other user can enter, as each user has a `%TEMP%`.
pub fn private_dir() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("cacl-").tempdir()
}

/// Creates `NAME` in the user's temporary directory.
pub fn private_temp_dir(name: &str) -> Option<PathBuf> {
    let directory = std::env::temp_dir().join(name);
    fs::create_dir_all(&directory).ok().map(|()| directory)
}

/// The last change to a file.
pub struct Change {
    pub time: SystemTime,
    /// Numbers of which at least one differs after an edit or a replacement.
    pub evidence: [u64; 3],
}

impl Change {
    pub fn of(file: &Metadata) -> Self {
        Change {
            time: file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            evidence: [file.last_write_time(), file.creation_time(), file.file_size()],
        }
    }
}
