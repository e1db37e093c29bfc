//! The benchmark's kernels: for each file in `kernels/`, its launch and the right answer.

/// Lists the cases. Each is a function that prepares the kernel of the same name in `kernels/`.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {
        pub const CASES: &[Case] = &[$(Case { name: stringify!($name), prepare: $name }),*];
    };
}

mod arithmetic;
mod cooperative;
mod expected;
mod grids;
mod memory;
mod sub_groups;
mod weak_spots;

pub use grids::matrix_product;

use crate::job::{Argument, Job};
use anyhow::{Context, Result};
use expected::Expected;

pub struct Case {
    pub name: &'static str,
    pub prepare: fn(Size) -> Prepared,
}

type Prepared = (Job, Expected);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Size {
    Full,
    /// A size that Oclgrind can run in about a second.
    Small,
}

impl Size {
    fn pick(self, full: usize, small: usize) -> usize {
        match self {
            Size::Full => full,
            Size::Small => small,
        }
    }
}

pub fn all() -> impl Iterator<Item = &'static Case> {
    let groups = [memory::CASES, grids::CASES, arithmetic::CASES, cooperative::CASES];
    groups.into_iter().flatten().chain(sub_groups::CASES)
}

pub fn uses_sub_groups(name: &str) -> bool {
    sub_groups::CASES.iter().any(|case| case.name == name)
}

pub fn named(name: &str) -> Result<&'static Case> {
    all().chain(weak_spots::CASES).find(|case| case.name == name).context("no such kernel")
}

fn job(global: &[usize], local: &[usize], arguments: impl Into<Vec<Argument>>) -> Job {
    Job { arguments: arguments.into(), global: global.into(), local: local.into() }
}

fn random<T>(seed: u64, count: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| draw(&mut generator)).collect()
}

/// From 0 up to 1.
fn floats(seed: u64, count: usize) -> Vec<f32> {
    random(seed, count, |generator| generator.f32())
}

fn below(limit: usize, seed: u64, count: usize) -> Vec<u32> {
    random(seed, count, |generator| generator.u32(..limit as u32))
}

fn bytes(count: usize) -> Vec<u8> {
    random(1, count, |generator| generator.u8(..))
}
