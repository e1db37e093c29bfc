//! The prompt: reads commands from a terminal or a pipe, and runs each.

mod breaking;
mod commands;
mod inspecting;
mod running;

use super::breakpoints::Breakpoints;
use super::session::Session;
use crate::check::Job;
use crate::error::{Cannot, Error, Result};
use crate::host::signals;
use crate::os::INTERRUPT;
use cacl_protocol::debug::Frame;
use rustyline::{DefaultEditor, error::ReadlineError};
use std::collections::BTreeMap;
use std::io::{self, BufRead, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

struct Prompt<'a> {
    session: Session<'a>,
    /// The call that commands are about.
    frame: Frame,
    /// The expressions to show at each stop, and whether in hexadecimal.
    displays: BTreeMap<u32, (String, bool)>,
    /// The file and the line at which a bare `list` goes on.
    listing: Option<(String, u32)>,
    /// The work-item and the calls that were last named, which a step need not repeat.
    heading: String,
    is_done: bool,
}

enum Input {
    Terminal(Box<DefaultEditor>),
    /// Another thread reads it, so that a signal can end the wait.
    Pipe(Receiver<Vec<u8>>),
}

pub fn run(job: &Job<'_>) -> Result {
    signals::watch();
    let mut input = Input::open()?;
    let mut prompt = Prompt {
        session: Session::new(job, Breakpoints::new()),
        frame: Frame::default(),
        displays: BTreeMap::new(),
        listing: None,
        heading: String::new(),
        is_done: false,
    };
    let is_terminal = matches!(input, Input::Terminal(_));
    if is_terminal {
        println!(
            "Debugging the kernels of: {}\nType `help` for the commands.",
            prompt.session.command_line()
        );
    }
    let mut again = "";
    while !prompt.is_done
        && let Some(line) = input.line()
    {
        let line = match line.trim_start_matches('\u{feff}').trim() {
            // As in gdb, an empty line repeats a step. In a script it does nothing.
            "" if is_terminal => again,
            line => line,
        };
        if !line.is_empty() && !line.starts_with('#') {
            again = commands::run(&mut prompt, line).unwrap_or_else(|why| {
                eprintln!("error: {why}");
                ""
            });
        }
    }
    prompt.session.kill();
    signals::stop_if_received()?;
    match prompt.session.exit_status {
        0 => Ok(()),
        status => Err(Error::silent(status)),
    }
}

/// Takes a Ctrl-C, and leaves any other signal to end the session.
fn take_interrupt() -> bool {
    signals::received() == Some(INTERRUPT) && signals::take().is_some()
}

impl Input {
    fn open() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Ok(Input::Terminal(DefaultEditor::new().cannot("use", "the terminal")?.into()));
        }
        let (sender, lines) = mpsc::sync_channel(0);
        std::thread::spawn(move || {
            io::stdin()
                .lock()
                .split(b'\n')
                .map_while(io::Result::ok)
                .try_for_each(|it| sender.send(it))
        });
        Ok(Input::Pipe(lines))
    }

    /// `None` at the end of the input, or at a signal.
    fn line(&mut self) -> Option<String> {
        // On a terminal, a Ctrl-C during the last command has no more to stop.
        if let Input::Terminal(_) = self {
            take_interrupt();
        }
        while signals::received().is_none_or(|signal| signal == INTERRUPT) {
            match self {
                Input::Terminal(editor) => match editor.readline("(cacl) ") {
                    Ok(line) => return editor.add_history_entry(&line).ok().map(|_| line),
                    Err(ReadlineError::Interrupted) => drop(take_interrupt()),
                    Err(_) => break,
                },
                Input::Pipe(lines) => match lines.recv_timeout(signals::POLL) {
                    Ok(line) => return Some(String::from_utf8_lossy(&line).into()),
                    Err(RecvTimeoutError::Timeout) if signals::received().is_none() => {}
                    Err(_) => break,
                },
            }
        }
        None
    }
}
