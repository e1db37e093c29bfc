//! Named pipes, with as much of a Unix socket's interface as the debugger's channel uses.

use super::{checked, owned, wide};
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Security::{
    EqualSid, GetTokenInformation, SECURITY_MAX_SID_SIZE, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX, SECURITY_IDENTIFICATION,
};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, GetNamedPipeClientProcessId, GetNamedPipeServerProcessId,
    NMPWAIT_WAIT_FOREVER, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, PeekNamedPipe,
    WaitNamedPipeW,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
};

const BUFFER_BYTES: u32 = 64 << 10;
/// A pipe has no read with a time limit, so one that has a limit looks this often.
const POLL: Duration = Duration::from_millis(1);

/// Pipes are not in the file system, so the path only gives one its name.
fn pipe_name(path: &Path) -> String {
    let hash = xxhash_rust::xxh3::xxh3_128(path.as_os_str().as_encoded_bytes());
    format!(r"\\.\pipe\cacl-{hash:032x}")
}

fn is_error(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

pub struct LocalListener {
    name: Vec<u16>,
    /// The instance of the pipe that the next client gets.
    vacant: RefCell<File>,
}

fn new_instance(name: &[u16], flags: u32) -> io::Result<File> {
    // SAFETY: the name ends in NUL, and the handle is a new one.
    let instance = unsafe {
        owned(CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER_BYTES,
            BUFFER_BYTES,
            0,
            null(),
        ))
    };
    instance.map(File::from)
}

impl LocalListener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = wide(&pipe_name(path));
        let vacant = new_instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?.into();
        Ok(LocalListener { name, vacant })
    }

    /// A client has no address.
    pub fn accept(&self) -> io::Result<(LocalStream, ())> {
        loop {
            let vacant = self.vacant.borrow().as_raw_handle();
            // SAFETY: the pipe is open, and is not overlapped.
            let outcome = checked(unsafe { ConnectNamedPipe(vacant, null_mut()) });
            let pipe = self.vacant.replace(new_instance(&self.name, 0)?);
            match outcome {
                // The client has come and gone.
                Err(why) if is_error(&why, ERROR_NO_DATA) => {}
                Err(why) if !is_error(&why, ERROR_PIPE_CONNECTED) => return Err(why),
                _ => return Ok((LocalStream { pipe, is_server: true, limit: None.into() }, ())),
            }
        }
    }
}

pub struct LocalStream {
    pipe: File,
    is_server: bool,
    /// How long a read waits.
    limit: Cell<Option<Duration>>,
}

impl LocalStream {
    pub fn connect(path: &Path) -> io::Result<Self> {
        let (name, mut options) = (pipe_name(path), File::options());
        // The server may learn who this is, but not act as that user.
        options.read(true).write(true).security_qos_flags(SECURITY_IDENTIFICATION);
        loop {
            match options.open(&name) {
                Err(why) if is_error(&why, ERROR_PIPE_BUSY) => {
                    // SAFETY: the name ends in NUL.
                    checked(unsafe { WaitNamedPipeW(wide(&name).as_ptr(), NMPWAIT_WAIT_FOREVER) })?
                }
                pipe => {
                    return Ok(LocalStream { pipe: pipe?, is_server: false, limit: None.into() });
                }
            }
        }
    }

    pub fn set_nonblocking(&self, is_on: bool) -> io::Result<()> {
        self.set_read_timeout(is_on.then_some(Duration::ZERO))
    }

    pub fn set_read_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.limit.set(limit);
        Ok(())
    }

    /// Whether a read would wait. One does not if the other end has closed.
    fn is_empty(&self) -> bool {
        let (pipe, mut count) = (self.pipe.as_raw_handle(), 0);
        // SAFETY: the call writes only the count.
        let is_open =
            unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut count, null_mut()) != 0 };
        is_open && count == 0
    }
}

impl Read for LocalStream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let started = Instant::now();
        while let Some(limit) = self.limit.get().filter(|_| self.is_empty()) {
            if started.elapsed() >= limit {
                return Err(ErrorKind::TimedOut.into());
            }
            std::thread::sleep(POLL);
        }
        self.pipe.read(into)
    }
}

impl Write for LocalStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the process at the other end belongs to the same user as this one.
pub fn is_same_user(stream: &LocalStream) -> io::Result<bool> {
    let (pipe, mut peer) = (stream.pipe.as_raw_handle(), 0);
    // SAFETY: each call writes only the id.
    checked(unsafe {
        match stream.is_server {
            true => GetNamedPipeClientProcessId(pipe, &mut peer),
            false => GetNamedPipeServerProcessId(pipe, &mut peer),
        }
    })?;
    let (theirs, ours) = (user_of(peer)?, user_of(std::process::id())?);
    // SAFETY: each points into its own box.
    Ok(unsafe { EqualSid(theirs.0.User.Sid, ours.0.User.Sid) } != 0)
}

/// A user, and room for the identifier that it points to.
#[repr(C)]
struct User(TOKEN_USER, [u8; SECURITY_MAX_SID_SIZE as usize]);

fn user_of(process: u32) -> io::Result<Box<User>> {
    let mut user = Box::new(User(TOKEN_USER::default(), [0; _]));
    let (into, size) = ((&raw mut *user).cast(), size_of::<User>() as u32);
    // SAFETY: both handles are new ones, and the last call writes at most `size` bytes.
    unsafe {
        let process = owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process))?;
        let mut token = null_mut();
        checked(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
        let token = owned(token)?;
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, into, size, &mut 0))?;
    }
    Ok(user)
}
