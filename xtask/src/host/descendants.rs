//! Makes sure that no process that this one started outlives it.

use super::{process, signals};
use crate::os;
use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{thread::JoinHandle, time::Duration};

/// Tracks the processes that start while it exists, even those whose parents end. Meanwhile every
/// child must be started through [`process`], or its exit status may be lost.
pub struct Descendants {
    /// What was running before, such as a compiler cache's server.
    spared: Vec<i32>,
    /// The thread that reaps orphans, which ends when the sender is dropped.
    reaper: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Drop for Descendants {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.reaper.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

impl Descendants {
    pub fn track() -> Self {
        let (spared, (sender, receiver)) = (living(&[]), mpsc::channel());
        os::adopt_orphans();
        // A script that waits for its daemon to be gone would wait for ever on a zombie.
        let thread = std::thread::spawn(move || {
            while receiver.recv_timeout(signals::POLL) == Err(RecvTimeoutError::Timeout) {
                process::reap_orphans();
            }
        });
        Descendants { spared, reaper: Some((sender, thread)) }
    }

    pub fn any_alive(&self) -> bool {
        !living(&self.spared).is_empty()
    }

    pub fn kill(self) {
        kill(&self.spared);
    }
}

/// The living processes below this one, except those at or below `spared`.
fn living(spared: &[i32]) -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for (id, parent) in os::living_processes().filter(|(id, _)| !spared.contains(id)) {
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

/// Kills all that `living` finds. It repeats, as a process may start another before it dies.
pub fn kill(spared: &[i32]) {
    for _ in 0..20 {
        let living = living(spared);
        if living.is_empty() {
            return;
        }
        living.into_iter().for_each(os::kill);
        std::thread::sleep(Duration::from_millis(5));
    }
}
