//! Writes each program's coverage once: when it dies, or else when the process exits.

use super::lock;
use super::report::{REPORTS, Reports};
use cacl_engine::Program;
use cacl_protocol::Record;
use std::sync::Arc;

/// Keeps a program among those whose coverage is still to be written.
pub struct Counting(Arc<Program>);

impl Counting {
    pub fn start(program: &Arc<Program>) -> Counting {
        lock(&REPORTS).counting.push(program.clone());
        Counting(program.clone())
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        let mut reports = lock(&REPORTS);
        if let Some(index) = reports.counting.iter().position(|it| Arc::ptr_eq(it, &self.0)) {
            reports.counting.swap_remove(index);
            write(&mut reports, &self.0);
        }
    }
}

pub(super) fn write_all(reports: &mut Reports) {
    for program in std::mem::take(&mut reports.counting) {
        write(reports, &program);
    }
}

fn write(reports: &mut Reports, program: &Program) {
    for file in program.take_coverage() {
        reports.record(&Record::Coverage(file));
    }
}
