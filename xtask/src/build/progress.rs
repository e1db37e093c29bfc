//! A progress bar on a terminal, and plain lines anywhere else.

use crate::host;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;

pub struct Progress {
    bar: Option<ProgressBar>,
    begun: usize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let is_watched = std::io::stderr().is_terminal() && host::variable("CI").is_none();
        let style = ProgressStyle::with_template("[{bar:24}] {pos}/{len} {wide_msg}")
            .ok()
            .filter(|_| is_watched);
        let bar = style
            .map(|style| ProgressBar::new(total as u64).with_style(style.progress_chars("=> ")));
        Progress { bar: bar.filter(|bar| !bar.is_hidden()), begun: 0, total }
    }

    /// Names the work on the bar, or on a line of its own.
    pub fn begin(&mut self, label: &str) {
        self.begun += 1;
        self.show(label);
        if self.bar.is_none() {
            self.note(&format!("[{}/{}] {label}", self.begun, self.total));
        }
    }

    pub fn show(&self, label: &str) {
        self.bar.iter().for_each(|bar| bar.set_message(label.to_owned()));
    }

    pub fn advance(&self) {
        self.bar.iter().for_each(|bar| bar.inc(1));
    }

    /// For work that turned out not to be needed.
    pub fn drop_one(&mut self) {
        self.total -= 1;
        self.bar.iter().for_each(|bar| bar.dec_length(1));
    }

    /// Takes the bar away while `work` writes to the terminal.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(work),
            None => work(),
        }
    }

    pub fn note(&self, text: &str) {
        if !text.trim().is_empty() {
            // One write, so that another process's lines cannot land inside it.
            let line = format!("{}\n", text.trim_end());
            self.aside(|| eprint!("{line}"));
        }
    }

    pub fn finish(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
