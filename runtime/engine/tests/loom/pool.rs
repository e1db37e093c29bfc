//! Runs the thread pool's queue under loom, which tries the interleavings of its threads and the
//! stale values that weakly ordered memory allows. It fails on a data race, and on a deadlock.

#[path = "../../src/execute/run/pool/queue.rs"]
mod queue;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use loom::sync::{Condvar, Mutex, MutexGuard};
use loom::thread::{self, JoinHandle};
use queue::Queue;
use std::sync::Arc;
use std::sync::atomic::{self, Ordering::Relaxed};

/// A spin may end at any time, so one look stands for all of them.
fn spin_until(is_ready: impl Fn() -> bool) {
    is_ready();
}

/// Memory that is not atomic, as a kernel's buffers are not.
#[derive(Default)]
struct Buffer(UnsafeCell<usize>);

// SAFETY: loom fails the test before an access that would race.
unsafe impl Sync for Buffer {}

impl Buffer {
    fn get(&self) -> usize {
        // SAFETY: as above.
        self.0.with(|value| unsafe { *value })
    }

    fn set(&self, new: usize) {
        // SAFETY: as above.
        self.0.with_mut(|value| unsafe { *value = new })
    }
}

/// Doubles an input into an output for each thread that takes part.
fn launch(queue: &Queue, helpers: usize, value: usize) {
    let (input, outputs) = (Buffer::default(), <[Buffer; 3]>::default());
    // loom does not see this counter, so it orders nothing.
    let started = atomic::AtomicUsize::new(0);
    input.set(value);
    queue.share(helpers, &|| {
        let output = &outputs[started.fetch_add(1, Relaxed)];
        thread::yield_now();
        output.set(2 * input.get());
    });
    input.set(0);
    let count = started.load(Relaxed);
    assert!((1..=helpers + 1).contains(&count));
    assert!(outputs[..count].iter().all(|output| output.get() == 2 * value));
}

/// Runs `host` beside helpers that each take one task. Those that got none are then given one, so
/// the test ends only if a sleeping helper is woken.
fn model(helpers: usize, preemptions: Option<usize>, host: fn(&Arc<Queue>)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = preemptions;
    builder.check(move || {
        let queue = Arc::new(Queue::default());
        let start = |queue: Arc<Queue>| thread::spawn(move || queue.help_once());
        let threads: Vec<JoinHandle<()>> = (0..helpers).map(|_| start(queue.clone())).collect();
        host(&queue);
        let (main, threads) = (thread::current().id(), std::sync::Mutex::new(threads));
        queue.share(helpers, &|| {
            if thread::current().id() == main {
                let threads = std::mem::take(&mut *threads.lock().unwrap());
                threads.into_iter().for_each(|thread| thread.join().unwrap());
            }
        });
    });
}

#[test]
fn a_helper_sees_the_input_and_the_host_sees_its_output() {
    model(1, None, |queue| launch(queue, 1, 21));
}

#[test]
fn a_launch_waits_for_both_of_its_helpers() {
    model(2, Some(1), |queue| launch(queue, 2, 21));
}

#[test]
fn two_launches_at_once_share_a_helper() {
    model(1, Some(2), |queue| {
        let other = thread::spawn({
            let queue = queue.clone();
            move || launch(&queue, 1, 4)
        });
        launch(queue, 1, 21);
        other.join().unwrap();
    });
}
