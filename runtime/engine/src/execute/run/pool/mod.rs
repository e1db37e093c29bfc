//! The pool of threads that help with launches.
//!
//! The launching thread starts at once and never waits for a helper to wake, so a small launch costs
//! no hand-over. The child of a `fork` has none of the threads, and gets a pool of its own.

mod queue;

use queue::Queue;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// Waking an idle core can take this long in a virtual machine, so it is worth spinning first.
const SPIN: Duration = Duration::from_micros(250);

#[derive(Default)]
struct Pool {
    process: u32,
    threads: Mutex<usize>,
    queue: Queue,
}

fn spin_until(is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && start.elapsed() < SPIN {
        std::hint::spin_loop();
    }
}

impl Pool {
    fn of_this_process() -> &'static Pool {
        static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
        let process = std::process::id();
        loop {
            // Pairs with the exchange below, so that a thread that sees a pool sees its fields.
            let current = CURRENT.load(Acquire);
            // SAFETY: pools are leaked, so a pointer to one stays valid.
            match unsafe { current.as_ref() } {
                Some(pool) if pool.process == process => return pool,
                _ => {
                    let fresh = Box::into_raw(Box::new(Pool { process, ..Pool::default() }));
                    let _ = CURRENT.compare_exchange(current, fresh, AcqRel, Acquire);
                }
            }
        }
    }

    /// Without more threads a launch is slower, but no less right.
    fn grow_to(&'static self, wanted: usize) {
        let help = move || {
            loop {
                self.queue.help_once();
            }
        };
        let mut threads = queue::lock(&self.threads);
        while *threads < wanted
            && std::thread::Builder::new().name("cacl".into()).spawn(help).is_ok()
        {
            *threads += 1;
        }
    }
}

/// Calls `work` here, and on up to `helpers` other threads if they are free before it returns.
pub fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    let pool = Pool::of_this_process();
    pool.grow_to(helpers);
    pool.queue.share(helpers, work);
}
