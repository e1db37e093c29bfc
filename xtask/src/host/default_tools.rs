//! The compiler and archiver that a platform gets when the user names none.

use super::{Os, Platform};
use crate::text::words;

/// `name` is `CC`, `CXX` or `AR`.
pub fn default_tool(platform: &Platform, name: &str) -> Vec<String> {
    let pick = |c, cxx, archiver| match name {
        "CC" => c,
        "CXX" => cxx,
        _ => archiver,
    };
    match platform.os {
        _ if platform.is_msvc() => words![pick("cl", "cl", "lib")],
        Os::Windows if !platform.is_cross() => words![pick("gcc", "g++", "ar")],
        _ if !platform.is_cross() => words![pick("cc", "c++", "ar")],
        Os::Mac if name == "AR" => words!["ar"],
        Os::Mac => words![pick("clang", "clang++", ""), format!("--target={}", platform.triple)],
        // `cc` knows each target's usual prefix, such as `aarch64-linux-gnu-`, and machine flags.
        Os::Linux | Os::Windows => {
            let mut build = cc::Build::new();
            build
                .target(&platform.triple)
                .host(Platform::HOST)
                .opt_level(0)
                .debug(false)
                .cpp(name == "CXX");
            build.cargo_metadata(false).cargo_warnings(false).cargo_debug(false);
            let found = match name {
                "AR" => build
                    .try_get_archiver()
                    .map(|archiver| words![archiver.get_program().display()]),
                _ => build.try_get_compiler().map(|compiler| {
                    let flags = compiler
                        .args()
                        .iter()
                        .filter_map(|flag| flag.to_str())
                        .filter(|flag| flag.starts_with("-m") || flag.starts_with("--target"));
                    [compiler.path().display().to_string()]
                        .into_iter()
                        .chain(flags.map(Into::into))
                        .collect()
                }),
            };
            found.unwrap_or_else(|_| {
                words![format!("{}-{}", platform.triple, pick("gcc", "g++", "ar"))]
            })
        }
    }
}
