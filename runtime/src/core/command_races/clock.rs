//! Vector clocks, which say which commands are ordered before a point in the program.
//!
//! Commands are sorted into *chains*, in which each follows the one before. An in-order queue
//! needs one chain, and an out-of-order queue as many as it has commands that may run at once.

use crate::core::lock;
use std::sync::{Arc, Mutex};

/// Beyond this, a command joins a chain that it does not follow. That can hide a race, but never
/// invents one.
const MAX_CHAINS: usize = 256;

/// A command's chain, and its position there from 1.
#[derive(Clone, Copy)]
pub struct Time {
    pub chain: usize,
    pub position: u64,
}

/// For each chain, how many of its commands are known to have ended.
#[derive(Clone, Default)]
pub struct Clock(Vec<u64>);

impl Clock {
    pub fn includes(&self, time: Time) -> bool {
        self.0.get(time.chain).is_some_and(|&known| known >= time.position)
    }

    pub fn add(&mut self, time: Time) {
        self.0.resize(self.0.len().max(time.chain + 1), 0);
        self.0[time.chain] = self.0[time.chain].max(time.position);
    }

    pub fn join(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }
}

/// A clock that commands add to as they end, and that later ones read.
#[derive(Clone, Default)]
pub struct SharedClock(Arc<Mutex<Clock>>);

impl SharedClock {
    pub fn get(&self) -> Clock {
        lock(&self.0).clone()
    }

    pub fn join(&self, other: &Clock) {
        lock(&self.0).join(other);
    }
}

#[derive(Default)]
pub struct Chains {
    lengths: Vec<u64>,
    overflows: usize,
}

impl Chains {
    /// The clock that includes every command which has begun.
    pub fn all(&self) -> Clock {
        Clock(self.lengths.clone())
    }

    /// Gives a time to a command that comes after all that `before` includes.
    pub fn extend(&mut self, before: &Clock) -> Time {
        let follows = |(length, known): (&u64, &u64)| length == known;
        let chain = self.lengths.iter().zip(&before.0).position(follows).unwrap_or_else(|| {
            if self.lengths.len() < MAX_CHAINS {
                self.lengths.push(0);
                return self.lengths.len() - 1;
            }
            self.overflows += 1;
            self.overflows % MAX_CHAINS
        });
        self.lengths[chain] += 1;
        Time { chain, position: self.lengths[chain] }
    }
}
