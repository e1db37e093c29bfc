//! The file that names the running kernels, for a tool that has to kill this process.

use super::channel::ReportFile;
use crate::os;

pub struct Running {
    file: ReportFile,
    names: Vec<String>,
    length: usize,
}

impl Running {
    pub const fn new() -> Self {
        Running { file: ReportFile::new("running"), names: Vec::new(), length: 0 }
    }

    pub fn add(&mut self, name: &str) {
        self.names.push(name.into());
        self.save();
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(index) = self.names.iter().position(|it| it == name) {
            self.names.remove(index);
            self.save();
        }
    }

    /// One write, padded over the old contents, so that a kill never finds the file half changed.
    fn save(&mut self) {
        let mut text: Vec<u8> =
            self.names.iter().flat_map(|it| it.bytes().chain([b'\n'])).collect();
        self.length = self.length.max(text.len());
        text.resize(self.length, 0);
        // It only improves a time-out's message.
        let _ = self.file.write(|file| os::write_at_start(file, &text));
    }
}
