//! The file that names the running kernels, for a tool that has to kill this process.

use super::{lock, report};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;

pub(super) struct Running {
    file: Option<File>,
    names: Vec<String>,
    length: usize,
}

pub(super) static RUNNING: Mutex<Running> = Mutex::new(Running::NONE);

impl Running {
    const NONE: Running = Running { file: None, names: Vec::new(), length: 0 };

    pub(super) fn leave_to_parent(&mut self) {
        *self = Running::NONE;
    }

    /// One write, padded over the old contents, so that a kill never finds the file half changed.
    fn save(&mut self) {
        let mut text: Vec<u8> =
            self.names.iter().flat_map(|it| it.bytes().chain([b'\n'])).collect();
        self.length = self.length.max(text.len());
        text.resize(self.length, 0);
        if let Some(file) = &self.file {
            // It only improves a time-out's message.
            let _ = file.write_all_at(&text, 0);
        }
    }
}

/// Names a kernel in the file for as long as it lives.
pub struct RunningKernel<'a>(&'a str);

impl<'a> RunningKernel<'a> {
    pub fn announce(name: &'a str) -> Option<Self> {
        super::settings::settings().report_dir.as_ref()?;
        let mut running = lock(&RUNNING);
        if running.file.is_none() {
            running.file = report::create_file("running").ok();
        }
        running.names.push(name.into());
        running.save();
        Some(RunningKernel(name))
    }
}

impl Drop for RunningKernel<'_> {
    fn drop(&mut self) {
        let mut running = lock(&RUNNING);
        if let Some(index) = running.names.iter().position(|name| name == self.0) {
            running.names.remove(index);
            running.save();
        }
    }
}
