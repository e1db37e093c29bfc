//! Hands a launch's work to helper threads, and waits until they are done with it.
//!
//! All ordering comes from one mutex. A helper takes a task under it, and so sees what the host wrote
//! before the launch. The launching thread sees under it that no helper is left, and so sees what
//! they wrote. The two atomics are only changed under that mutex. Outside it they merely say when to
//! stop spinning, where a stale value costs time and nothing else, so they are relaxed.
//!
//! `tests/loom` checks this file with loom's types, which is why they come from the parent module.

use super::{AtomicUsize, Condvar, Mutex, MutexGuard, spin_until};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};

struct Task {
    /// Really borrowed from `share`, which outlasts every use.
    work: &'static (dyn Fn() + Sync),
    /// How many are running it now.
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Task {
    fn run(&self) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(self.work)) {
            *lock(&self.panic) = Some(panic);
        }
    }
}

#[derive(Default)]
pub struct Queue {
    /// One entry for each helper that a task could use.
    tasks: Mutex<Vec<Arc<Task>>>,
    /// The length of `tasks`.
    offered: AtomicUsize,
    work_arrived: Condvar,
    work_done: Condvar,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Queue {
    /// Waits for a task, and runs it.
    pub fn help_once(&self) {
        spin_until(|| self.offered.load(Relaxed) > 0);
        let mut tasks = lock(&self.tasks);
        let task = loop {
            match tasks.pop() {
                Some(task) => break task,
                None => {
                    tasks = self.work_arrived.wait(tasks).unwrap_or_else(PoisonError::into_inner)
                }
            }
        };
        self.offered.store(tasks.len(), Relaxed);
        task.helpers.fetch_add(1, Relaxed);
        drop(tasks);
        task.run();
        let _tasks = lock(&self.tasks);
        task.helpers.fetch_sub(1, Relaxed);
        self.work_done.notify_all();
    }

    /// Calls `work` here, and offers it meanwhile to as many as `helpers` threads.
    pub fn share(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        // SAFETY: below, the task leaves the queue and its helpers finish before this returns.
        let work =
            unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        let task = Arc::new(Task { work, helpers: AtomicUsize::new(0), panic: Mutex::new(None) });
        self.change(|tasks| tasks.extend(std::iter::repeat_n(&task, helpers).cloned()));
        self.work_arrived.notify_all();

        task.run();

        self.change(|tasks| tasks.retain(|other| !Arc::ptr_eq(other, &task)));
        let is_done = || task.helpers.load(Relaxed) == 0;
        spin_until(is_done);
        let mut tasks = lock(&self.tasks);
        while !is_done() {
            tasks = self.work_done.wait(tasks).unwrap_or_else(PoisonError::into_inner);
        }
        drop(tasks);
        if let Some(panic) = lock(&task.panic).take() {
            resume_unwind(panic);
        }
    }

    fn change(&self, edit: impl FnOnce(&mut Vec<Arc<Task>>)) {
        let mut tasks = lock(&self.tasks);
        edit(&mut tasks);
        self.offered.store(tasks.len(), Relaxed);
    }
}
