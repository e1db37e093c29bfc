//! The pool of threads that help with launches.
//!
//! The launching thread starts at once and never waits for a helper to wake, so a small launch costs
//! no hand-over. The child of a `fork` has none of the threads, and gets a pool of its own.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Waking an idle core can take this long in a virtual machine, so it is worth spinning first.
const SPIN: Duration = Duration::from_micros(250);

struct Task {
    /// Really borrowed from `share`, which outlasts every use.
    work: &'static (dyn Fn() + Sync),
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

#[derive(Default)]
struct Queue {
    /// One entry for each helper that a task could use.
    tasks: Vec<Arc<Task>>,
    threads: usize,
}

#[derive(Default)]
struct Pool {
    process: u32,
    queue: Mutex<Queue>,
    offered: AtomicUsize,
    work_arrived: Condvar,
    work_done: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
            let current = CURRENT.load(SeqCst);
            // SAFETY: pools are leaked, so a pointer to one stays valid.
            match unsafe { current.as_ref() } {
                Some(pool) if pool.process == process => return pool,
                _ => {
                    let fresh = Box::into_raw(Box::new(Pool { process, ..Pool::default() }));
                    let _ = CURRENT.compare_exchange(current, fresh, SeqCst, SeqCst);
                }
            }
        }
    }

    fn help(&self) {
        loop {
            spin_until(|| self.offered.load(SeqCst) > 0);
            let waiting =
                self.work_arrived.wait_while(lock(&self.queue), |queue| queue.tasks.is_empty());
            let mut queue = waiting.unwrap_or_else(PoisonError::into_inner);
            let Some(task) = queue.tasks.pop() else {
                continue;
            };
            self.offered.store(queue.tasks.len(), SeqCst);
            task.helpers.fetch_add(1, SeqCst);
            drop(queue);
            task.run();
            let _queue = lock(&self.queue);
            task.helpers.fetch_sub(1, SeqCst);
            self.work_done.notify_all();
        }
    }
}

impl Task {
    fn run(&self) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(self.work)) {
            *lock(&self.panic) = Some(panic);
        }
    }
}

/// Calls `work` here, and on up to `helpers` other threads if they are free before it returns.
pub fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    let pool = Pool::of_this_process();
    // SAFETY: below, the task leaves the queue and its helpers finish before this returns.
    let work =
        unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
    let task = Arc::new(Task { work, helpers: AtomicUsize::new(0), panic: Mutex::new(None) });
    let mut queue = lock(&pool.queue);
    // Without more threads the launch is slower, but no less right.
    while queue.threads < helpers
        && std::thread::Builder::new().name("cacl".into()).spawn(|| pool.help()).is_ok()
    {
        queue.threads += 1;
    }
    queue.tasks.extend(std::iter::repeat_n(&task, helpers).cloned());
    pool.offered.store(queue.tasks.len(), SeqCst);
    drop(queue);
    pool.work_arrived.notify_all();

    task.run();

    let mut queue = lock(&pool.queue);
    queue.tasks.retain(|other| !Arc::ptr_eq(other, &task));
    pool.offered.store(queue.tasks.len(), SeqCst);
    drop(queue);
    let is_done = || task.helpers.load(SeqCst) == 0;
    spin_until(is_done);
    drop(pool.work_done.wait_while(lock(&pool.queue), |_| !is_done()));
    if let Some(panic) = lock(&task.panic).take() {
        resume_unwind(panic);
    }
}
