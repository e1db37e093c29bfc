//! The one error type: a message for the user, and the exit status that goes with it.

use crate::github;
use camino::Utf8PathBuf;
use std::fmt::Display;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    pub status: u8,
    /// Empty when the failure has been shown already.
    pub message: String,
    /// The file and line at fault.
    pub place: Option<(Utf8PathBuf, usize)>,
}

impl Error {
    fn new(status: u8, message: impl Display) -> Self {
        Error { status, message: message.to_string(), place: None }
    }

    /// A build step, a check or an operation on the machine failed.
    pub fn failed(message: impl Display) -> Self {
        Error::new(1, message)
    }

    /// The command line or the manifest is wrong.
    pub fn usage(message: impl Display) -> Self {
        Error::new(2, message)
    }

    pub fn nothing_ran(why: impl Display) -> Self {
        Error::new(3, format_args!("no check ran: {why}"))
    }

    pub fn interrupted(signal: i32) -> Self {
        Error::new(128 + signal as u8, "interrupted")
    }

    pub fn silent(status: u8) -> Self {
        Error::new(status, "")
    }

    #[must_use]
    pub fn help(mut self, advice: impl Into<Option<String>>) -> Self {
        if let Some(advice) = advice.into() {
            self.message += &format!("\nhelp: {advice}");
        }
        self
    }

    pub fn print(&self) {
        if !self.message.is_empty() {
            eprintln!("error: {}", self.message);
        }
        if let Some((file, line)) = &self.place {
            github::annotate("error", Some((file, *line)), "ca.toml", &self.message);
        }
    }
}

impl From<xshell::Error> for Error {
    fn from(error: xshell::Error) -> Self {
        Error::failed(error)
    }
}

/// Says what could not be done when an operation fails.
pub trait Cannot<T> {
    fn cannot(self, verb: &str, object: impl Display) -> Result<T>;
}

impl<T, E: Display> Cannot<T> for Result<T, E> {
    fn cannot(self, verb: &str, object: impl Display) -> Result<T> {
        self.map_err(|cause| Error::failed(format_args!("cannot {verb} {object}: {cause}")))
    }
}
