//! The name of the Rust test that the calling thread runs. libtest names each test's thread after
//! the test.

use crate::os::thread_name;
use std::sync::Arc;

thread_local! {
    static NAME: Option<Arc<str>> = thread_name().filter(|name| is_test(name)).map(Into::into);
}

pub fn name() -> Option<Arc<str>> {
    NAME.try_with(Clone::clone).ok().flatten()
}

/// A test at the root of its crate has a plain name, so then the program must be one that Cargo
/// built as a test: `NAME-HASH`.
fn is_test(thread: &str) -> bool {
    let is_cargo_test = || {
        let program = std::env::current_exe().unwrap_or_default();
        let hash = program.to_str().and_then(|path| path.rsplit_once('-')).map_or("", |it| it.1);
        let hash = hash.trim_end_matches(std::env::consts::EXE_SUFFIX);
        hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let is_identifier = thread.chars().all(|c| c.is_alphanumeric() || c == '_');
    thread.contains("::") || is_identifier && thread != "main" && is_cargo_test()
}
