//! `CA_USE_SANITIZER`, and the flags that it adds.

use super::Planner;
use crate::error::{Error, Result};
use crate::manifest::{Options, is_true};
use crate::text::{self, words};

/// The arguments of `-fsanitize=` that `CA_USE_SANITIZER` asks for.
pub fn sanitizers(options: &Options) -> Result<Vec<String>> {
    let value =
        Some(options.get("CA_USE_SANITIZER")).filter(|value| is_true(value)).unwrap_or_default();
    let known = ["Address", "Thread", "Undefined", "Fuzzer", "Memory", "Leak"];
    let parse = |name: &str| match name.to_lowercase() {
        _ if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) => {
            Err(Error::usage(format_args!("CA_USE_SANITIZER: unknown sanitizer `{name}`"))
                .help(text::suggest_or_list(name, &known)))
        }
        name if name == "fuzzer" => Ok("fuzzer-no-link".into()),
        name => Ok(name),
    };
    value.split([',', ';']).map(str::trim).filter(|name| !name.is_empty()).map(parse).collect()
}

impl Planner<'_> {
    /// For the compiler and the linker alike.
    pub(super) fn sanitizer_flags(&self) -> Result<Vec<String>> {
        let sanitizers = sanitizers(&self.manifest.options)?;
        Ok(match sanitizers.join(",") {
            list if list.is_empty() => Vec::new(),
            list if self.toolchain.platform.is_msvc() => words![format!("/fsanitize={list}")],
            // Without this, undefined behaviour is printed but the check passes.
            list => words![
                format!("-fsanitize={list}"),
                "-fno-omit-frame-pointer",
                "-fno-sanitize-recover=all"
            ],
        })
    }
}
