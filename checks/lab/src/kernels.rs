//! Reads files from the repository's `kernels/`. They are not compiled in, because they lie outside
//! this package and `cargo package` would then fail.

use anyhow::{Context, Result};

pub fn read(name: &str) -> Result<String> {
    let path = format!("{}/../../kernels/{name}.cl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
}

/// The build options that a file asks for, on a line that starts with `// options:`.
pub fn options(source: &str) -> &str {
    source.lines().find_map(|line| line.strip_prefix("// options: ")).unwrap_or_default()
}
