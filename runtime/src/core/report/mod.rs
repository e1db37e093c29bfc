//! The runtime's reports: findings, coverage, costs and launch counts.
//!
//! A finding goes to standard error, to the context's callback and to the tool.

mod call_site;
mod caller;
mod channel;
mod costs;
mod coverage;
mod findings;
mod launches;
mod origin;
mod running;
mod rust_test;
mod verdict;

pub use call_site::CallSite;
pub use caller::Caller;
pub use costs::CostSlots;
pub use coverage::Counting;
pub use launches::Reporter;
pub use verdict::OwedErrors;

use super::context::Context;
use super::process::is_abandoned;
use super::settings::{self, detects};
use super::{command_races, handle, lock};
use crate::error::Error;
use cacl_protocol::{Finding, Kind, Place};
use findings::FAILS_PROCESS;
use opencl_sys::cl_int;
use origin::Origin;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

pub(super) struct Reports {
    channel: channel::Channel,
    findings: findings::Findings,
    launches: BTreeMap<Option<u64>, launches::Tally>,
    running: running::Running,
    /// The programs whose coverage is still to be written.
    counting: Vec<Arc<cacl_engine::LinkedModules>>,
    /// While leaks are detected: the description and the origin of each SVM allocation that has not been
    /// freed, by its address.
    pub unfreed_svm: BTreeMap<usize, (String, CallSite)>,
    /// Of the contexts that may have commands which the host never waits for.
    pub ledgers: Vec<Arc<command_races::Ledger>>,
    /// Those that have been looked up.
    call_sites: BTreeMap<CallSite, Option<Place>>,
    /// The child of a `fork` holds copies of objects that are its parent's to release.
    forked: bool,
}

pub(super) static REPORTS: Mutex<Reports> = Mutex::new(Reports::new(false));

impl Reports {
    const fn new(forked: bool) -> Reports {
        Reports {
            channel: channel::Channel::new(),
            findings: findings::Findings::new(),
            launches: BTreeMap::new(),
            running: running::Running::new(),
            counting: Vec::new(),
            unfreed_svm: BTreeMap::new(),
            ledgers: Vec::new(),
            call_sites: BTreeMap::new(),
            forked,
        }
    }

    pub(super) fn leave_to_parent(&mut self) {
        *self = Reports::new(true);
        FAILS_PROCESS.store(false, Relaxed);
    }
}

/// Call this at the start. With no shared memory to fall back on, the report files are opened early.
pub fn prepare() {
    let settings = settings::settings();
    if settings.memory.is_none()
        && settings.report_dir.as_ref() == Some(&settings.listener.directory)
    {
        lock(&REPORTS).channel.open_files();
    }
}

/// Writes a line to standard error in one piece, and never fails.
pub fn print(message: std::fmt::Arguments<'_>) {
    crate::os::write_stderr(format!("{message}\n").as_bytes());
}

fn notify(context: Option<&Context>, text: &str) {
    if let Some(notify) = context.and_then(|context| context.notify.as_ref()) {
        notify(text);
    }
}

pub fn failed_call(call: &str, error: &Error, context: Option<&Context>) {
    if detects(Kind::ApiError) && !verdict::stands_for_finding(error) {
        let message = format!("{call} returned {}: {}", error.name, error.reason);
        let place = CallSite::current_if(true).place();
        let finding = Finding { place, ..Finding::new(Kind::ApiError, message) };
        findings::report(finding, &Origin::current(), context, None);
    }
}

/// Tells the context's callback why a binary or SPIR-V module was refused. No program exists yet,
/// so there is no build log to hold the reason.
pub fn refused_code(context: &Context, error: &Error) {
    if !detects(Kind::ApiError) {
        notify(Some(context), &error.reason);
    }
}

/// A command that fails after it was enqueued has no call to return its reason, and many programs
/// never look at its status, so this is always shown. Returns the status.
pub fn failed_command(context: &Context, error: &Error) -> cl_int {
    if !verdict::stands_for_finding(error) {
        let message = format!("a command ended with {}: {}", error.name, error.reason);
        let finding = Finding::new(Kind::ApiError, message);
        findings::report(finding, &Origin::current(), Some(context), None);
    }
    error.code
}

fn leaks() {
    let svm = std::mem::take(&mut lock(&REPORTS).unfreed_svm).into_values();
    let objects = handle::held().into_iter();
    let objects = objects.filter_map(|(object, call)| Some((object.describe()?, call)));
    let mut leaked = BTreeMap::<_, u64>::new();
    svm.chain(objects).for_each(|leak| *leaked.entry(leak).or_default() += 1);
    let mut by_place = Vec::<Finding>::new();
    for ((description, call), count) in leaked {
        let leak = Finding::new(Kind::Leak, format!("{description} was never released"));
        let place = call.place();
        // Different stacks can come to the same place, or to none.
        let mut alike = by_place.iter_mut().rev().take_while(|it| it.message == leak.message);
        match alike.find(|it| it.place == place) {
            Some(same) => same.count += count,
            None => by_place.push(Finding { place, count, ..leak }),
        }
    }
    for leak in by_place {
        // The callback's data may be gone by now.
        findings::report(leak, &Origin::default(), None, None);
    }
}

/// At exit: missing waits, leaks, and the counts that are not yet written. Returns whether the process must fail.
pub(super) fn finish() -> bool {
    if handle::DISPATCH.get().is_none() || settings::load().is_err() {
        return false;
    }
    if !make_final_reports() {
        print(format_args!(
            "cacl: warning: the program ended while another thread was in the runtime, so leaks, \
             missing waits and counts may be unreported"
        ));
    }
    FAILS_PROCESS.load(Relaxed)
}

/// Returns whether it could make them all.
fn make_final_reports() -> bool {
    if is_abandoned(&REPORTS) {
        return false;
    }
    let mut is_complete = true;
    let ledgers = std::mem::take(&mut lock(&REPORTS).ledgers);
    ledgers.iter().for_each(|ledger| is_complete &= ledger.report_at_exit());
    if detects(Kind::Leak) && !lock(&REPORTS).forked {
        match is_abandoned(&handle::TABLE) {
            true => is_complete = false,
            false => leaks(),
        }
    }
    let reports = &mut *lock(&REPORTS);
    coverage::write_all(reports);
    launches::write_all(reports);
    reports.findings.finish(&mut reports.channel);
    is_complete
}
