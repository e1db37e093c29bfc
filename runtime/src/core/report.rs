//! Where findings go: standard error, the context's callback, and the process's report file.

use super::context::Context;
use super::settings::{self, detects, settings};
use super::{coverage, handle, lock};
use crate::error::Error;
use cacl_protocol::{Finding, Kind, Record};
use opencl_sys::cl_int;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

/// Failed calls whose reasons differ only in their numbers could otherwise fill the memory.
const MAX_ADVISORY_SITES: usize = 1000;

pub(super) struct Reports {
    /// By site: each finding, with the count that is not yet in the file.
    sites: BTreeMap<String, Finding>,
    file: Option<File>,
    /// The programs whose coverage is still to be written.
    pub counting: Vec<Arc<cacl_engine::Program>>,
    /// While leaks are detected: how many SVM allocations of each size have not been freed.
    pub unfreed_svm: BTreeMap<usize, u64>,
    /// The child of a `fork` holds copies of objects that are its parent's to release.
    forked: bool,
}

pub(super) static REPORTS: Mutex<Reports> = Mutex::new(Reports::new(false));

impl Reports {
    const fn new(forked: bool) -> Reports {
        Reports {
            sites: BTreeMap::new(),
            file: None,
            counting: Vec::new(),
            unfreed_svm: BTreeMap::new(),
            forked,
        }
    }

    pub(super) fn leave_to_parent(&mut self) {
        *self = Reports::new(true);
    }

    pub(super) fn record(&mut self, record: &Record) {
        if settings().report_dir.is_some()
            && let Err(error) = self.append(record)
        {
            print(format_args!("cacl: error: cannot write a report: {error}"));
        }
    }

    fn append(&mut self, record: &Record) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(create_file("jsonl")?),
        };
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        file.write_all(&line)
    }
}

/// Makes a file of this process's own in the report directory. Process ids repeat, so the name
/// takes the first number that is free.
pub(super) fn create_file(extension: &str) -> io::Result<File> {
    let dir = settings().report_dir.as_ref().ok_or(io::ErrorKind::NotFound)?;
    std::fs::create_dir_all(dir)?;
    let mut number = 0;
    loop {
        match File::create_new(dir.join(format!("{}-{number}.{extension}", std::process::id()))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => return result,
        }
    }
}

/// Writes a line to standard error in one piece, and never fails.
pub fn print(message: std::fmt::Arguments<'_>) {
    let line = format!("{message}\n");
    // Rust's own handle has a lock, which a `fork` could leave held.
    // SAFETY: `line` is readable for its length.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Reports a finding the first time that its site is seen, and counts it after that. `complete`
/// adds what is only worth looking up once.
pub fn finding(
    mut finding: Finding,
    context: Option<&Context>,
    complete: impl FnOnce(&mut Finding),
) {
    if settings().suppressions.iter().any(|rule| rule.matches(&finding)) {
        return;
    }
    let mut reports = lock(&REPORTS);
    let site = finding.site();
    if let Some(seen) = reports.sites.get_mut(&site) {
        seen.count = seen.count.saturating_add(finding.count);
        return;
    }
    if finding.kind == Kind::ApiError && reports.sites.len() >= MAX_ADVISORY_SITES {
        return;
    }
    complete(&mut finding);
    let text = finding.to_string();
    print(format_args!("{text}"));
    // Written now, because a program with such a bug may never reach its exit.
    reports.record(&Record::Finding(Box::new(finding.clone())));
    reports.sites.insert(site, Finding { count: 0, ..finding });
    drop(reports);
    notify(context, &text);
}

fn notify(context: Option<&Context>, text: &str) {
    if let Some(notify) = context.and_then(|context| context.notify.as_ref()) {
        notify(text);
    }
}

pub fn failed_call(call: &str, error: &Error, context: Option<&Context>) {
    if detects(Kind::ApiError) {
        let message = format!("{call} returned {}: {}", error.name, error.reason);
        finding(Finding::new(Kind::ApiError, message), context, |_| ());
    }
}

/// Code that is refused before it becomes a program has no build log, so the callback hears why.
pub fn refused_code(context: &Context, error: &Error) {
    if !detects(Kind::ApiError) {
        notify(Some(context), &error.reason);
    }
}

/// A command that fails after it was enqueued has no call to return its reason, and many programs
/// never look at its status, so this is always shown. Returns the status.
pub fn failed_command(context: &Context, error: &Error) -> cl_int {
    let message = format!("a command ended with {}: {}", error.name, error.reason);
    finding(Finding::new(Kind::ApiError, message), Some(context), |_| ());
    error.code
}

fn leaks() {
    let svm = std::mem::take(&mut lock(&REPORTS).unfreed_svm).into_iter();
    let svm = svm.map(|(size, count)| (format!("an SVM allocation of {size} bytes"), count));
    let mut leaked: BTreeMap<_, _> = svm.filter(|(_, count)| *count > 0).collect();
    for description in handle::held().iter().filter_map(|object| object.describe()) {
        *leaked.entry(description).or_default() += 1;
    }
    for (description, count) in leaked {
        let leak = Finding::new(Kind::Leak, format!("{description} was never released"));
        // The callback's data may be gone by now.
        finding(Finding { count, ..leak }, None, |_| ());
    }
}

/// At exit: leaks, coverage, and the counts of the findings that recurred.
pub(super) fn finish() {
    if handle::DISPATCH.get().is_none() || settings::load().is_err() {
        return;
    }
    if detects(Kind::Leak) && !lock(&REPORTS).forked {
        leaks();
    }
    let mut reports = lock(&REPORTS);
    coverage::write_all(&mut reports);
    for finding in std::mem::take(&mut reports.sites).into_values() {
        if finding.count > 0 {
            let at = finding.place.as_ref().map_or("cacl".into(), ToString::to_string);
            let Finding { kind, count, .. } = &finding;
            print(format_args!("{at}: note: {count} more of [{kind}]: {}", finding.message));
            reports.record(&Record::Finding(Box::new(finding)));
        }
    }
}
