//! Carries messages between the tool and the runtime, as lines of JSON on a local socket. Each end
//! refuses a process of another user.

use crate::os::{self, LocalListener, LocalStream};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::{path::Path, time::Duration};

/// Where the tool waits for launches.
pub struct Port(LocalListener);

impl Port {
    pub fn open(path: &Path) -> io::Result<Port> {
        LocalListener::bind(path).map(Port)
    }

    pub fn accept(&self) -> io::Result<Channel> {
        Channel::new(self.0.accept()?.0)
    }
}

pub struct Channel {
    stream: BufReader<LocalStream>,
    /// The part of a message that has arrived so far.
    line: Vec<u8>,
}

impl Channel {
    pub fn connect(path: &Path) -> io::Result<Channel> {
        Channel::new(LocalStream::connect(path)?)
    }

    fn new(stream: LocalStream) -> io::Result<Channel> {
        if !os::is_same_user(&stream)? {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it belongs to another user"));
        }
        Ok(Channel { stream: BufReader::new(stream), line: Vec::new() })
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.stream.get_mut().write_all(&line)
    }

    /// Waits for a message. It fails if the other end has closed.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        self.stream.read_until(b'\n', &mut self.line)?;
        Ok(serde_json::from_slice(&std::mem::take(&mut self.line))?)
    }

    /// The same, but gives `None` if none comes in time.
    pub fn receive_within<T: DeserializeOwned>(&mut self, time: Duration) -> io::Result<Option<T>> {
        let limit = |stream: &LocalStream, is_on: bool| match time.is_zero() {
            true => stream.set_nonblocking(is_on),
            false => stream.set_read_timeout(is_on.then_some(time)),
        };
        limit(self.stream.get_ref(), true)?;
        let received = self.receive();
        limit(self.stream.get_ref(), false)?;
        match received {
            Err(why) if matches!(why.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(None)
            }
            received => received.map(Some),
        }
    }
}
