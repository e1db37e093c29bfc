//! Which test a call into the runtime belongs to.

use crate::core::settings::settings;
use crate::os;
use cacl_protocol::OnFinding;
use std::{path::PathBuf, sync::Arc};

#[derive(Clone, Default, PartialEq)]
pub struct Origin {
    /// `None` where the process itself is the test, as under ctest.
    pub test: Option<Arc<str>>,
    pub output_offset: Option<u64>,
}

impl Origin {
    /// The origin of a call on this thread. It is looked up only if something will use it.
    pub fn current() -> Origin {
        let settings = settings();
        if settings.report_dir.is_none() && settings.on_finding == OnFinding::Report {
            return Origin::default();
        }
        let output_offset = settings.listener.log.as_deref().and_then(os::stdout_length);
        Origin { test: super::rust_test::name().or_else(pytest_test), output_offset }
    }

    pub fn name(&self) -> String {
        self.test.as_deref().unwrap_or(&settings().command_line).into()
    }
}

/// pytest sets this to the test's id and its stage, as in `test_blur.py::test_edge (call)`.
fn pytest_test() -> Option<Arc<str>> {
    let value = std::env::var_os("PYTEST_CURRENT_TEST")?;
    let value = value.to_string_lossy();
    Some(value.rsplit_once(" (").map_or(&*value, |(test, _)| test).into())
}

/// The working directory, as text that JSON can hold.
pub fn directory() -> PathBuf {
    std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned().into()
}
