//! GNU make's jobserver, which Cargo speaks too. It holds one token for each job beyond the first,
//! so that nested builds together run no more jobs than the outermost one allows.

use jobserver::{Acquired, Client, HelperThread};
use std::process::Command;
use std::sync::{OnceLock, mpsc};

static INHERITED: OnceLock<Client> = OnceLock::new();
static OWN: OnceLock<Option<Client>> = OnceLock::new();

/// Joins the jobserver of the parent process, if it has one. Call this before opening any file.
pub fn inherit() {
    // SAFETY: nothing has been opened yet, so descriptors that the variables name were inherited,
    // and nothing else owns them. The call checks that they are pipes.
    if let Ok(client) = unsafe { Client::from_env_ext(true) }.client {
        INHERITED.get_or_init(|| client);
    }
}

pub fn is_inherited() -> bool {
    INHERITED.get().is_some()
}

fn client(jobs: usize) -> Option<&'static Client> {
    // The tokens of a new jobserver must fit in a pipe.
    INHERITED.get().or_else(|| OWN.get_or_init(|| Client::new((jobs - 1).min(4096)).ok()).as_ref())
}

/// Lets a command that runs jobs of its own, such as make or Cargo, draw on the same tokens.
pub fn share(command: &mut Command, jobs: usize) {
    client(jobs).inspect(|client| client.configure_make(command));
}

/// The tokens of one scheduler. They go back when it is dropped.
pub struct Tokens {
    helper: Option<HelperThread>,
    arrivals: mpsc::Receiver<std::io::Result<Acquired>>,
    held: Vec<Acquired>,
    is_waiting: bool,
}

impl Tokens {
    /// `wake` is called on another thread when a token arrives.
    pub fn new(jobs: usize, wake: impl Fn() + Send + 'static) -> Self {
        let (sender, arrivals) = mpsc::channel();
        let deliver = move |token| {
            sender.send(token).ok();
            wake();
        };
        let helper =
            client(jobs).and_then(|client| client.clone().into_helper_thread(deliver).ok());
        Tokens { helper, arrivals, held: Vec::new(), is_waiting: false }
    }

    fn collect(&mut self) {
        while let Ok(arrival) = self.arrivals.try_recv() {
            self.is_waiting = false;
            match arrival {
                Ok(token) => self.held.push(token),
                // The jobserver is gone, so only the scheduler's own limit applies.
                Err(_) => self.helper = None,
            }
        }
    }

    /// Whether one more job may start beside `running` others. If not, a token is asked for.
    pub fn admit(&mut self, running: usize) -> bool {
        self.collect();
        let Some(helper) = self.helper.as_ref().filter(|_| self.held.len() < running) else {
            return true;
        };
        if !std::mem::replace(&mut self.is_waiting, true) {
            helper.request_token();
        }
        false
    }

    /// Gives back the tokens that `running` jobs do not need. Call this before waiting.
    pub fn release_spare(&mut self, running: usize) {
        self.collect();
        self.held.truncate(running.saturating_sub(1));
    }
}
