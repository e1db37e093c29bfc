//! The command lines of clang and `llvm-spirv`.

use crate::{Options, Standard, Toolchain, extensions::Extensions};
use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// The front end is called directly. It reads standard input, and `-H` lists the headers it opens.
const FRONT_END: &[&str] = &[
    "-cc1",
    "-disable-free",
    "-disable-llvm-verifier",
    "-finclude-default-header",
    // Declares built-in functions on first use, in place of parsing 18,000 lines of them.
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-cl-kernel-arg-info",
    "-ffp-contract=on",
    "-fno-threadsafe-statics",
    "-debug-info-kind=line-tables-only",
    "-dwarf-version=4",
    "-fdebug-compilation-dir=.",
    "-ferror-limit",
    "19",
    "-D__OPENCL_VERSION__=300",
    "-H",
    "-o",
    "-",
];

/// No optimisation runs: it makes invalid SPIR-V and untrue findings. `-O1` only has clang emit
/// the bodies of `inline` functions, which C99 leaves undefined at `-O0`.
const TO_BITCODE: &[&str] = &[
    "-triple",
    "spir64-unknown-unknown",
    "-emit-llvm-bc",
    "-O1",
    "-disable-llvm-passes",
    "-disable-lifetime-markers",
    "-relaxed-aliasing",
];

const TO_SPIRV: &[&str] = &["-triple", "spirv64-unknown-unknown", "-emit-obj", "-O0"];

/// Before SPIR-V 1.4, it takes the extension to say "can't overflow".
const TRANSLATE: &[&str] = &[
    "--preserve-ocl-kernel-arg-type-metadata-through-string",
    "--spirv-ext=+SPV_KHR_no_integer_wrap_decoration",
];

/// The programs of the pipeline. Headers are sought in `dirs`, in order.
pub fn commands(
    toolchain: &Toolchain,
    options: &Options,
    extensions: &Extensions<'_>,
    dirs: &[PathBuf],
    annotations: bool,
) -> Vec<Command> {
    let is_cpp = matches!(options.standard, Standard::Cpp10 | Standard::Cpp2021);
    let mut clang = Command::new(&toolchain.clang);
    // For standard input clang first seeks headers in its working directory; this one has none.
    clang.current_dir(toolchain.clang.parent().unwrap_or(Path::new("/")));
    clang.args(FRONT_END);
    match toolchain.llvm_spirv {
        Some(_) => clang.args(TO_BITCODE),
        None => clang.args(TO_SPIRV).args((!is_cpp).then_some("-fgnu89-inline")),
    };
    if matches!(toolchain.version, 15 | 16) {
        clang.arg("-no-opaque-pointers");
    }
    clang.arg(format!("-cl-std={}", options.standard.name()));
    clang.args(extensions.clang_arguments(options.standard));
    clang.args(&options.for_clang);
    for dir in dirs {
        clang.arg("-I").arg(dir);
    }
    clang.args(["-x", if is_cpp { "clcpp" } else { "cl" }, "-"]);

    let translator = toolchain.llvm_spirv.as_ref().map(|llvm_spirv| {
        let mut command = Command::new(llvm_spirv);
        // Modules get the lowest version that serves. Few drivers take 1.4, and llvm-spirv 15
        // leaves variables out of the interfaces that it requires; but annotations need it.
        let minor = if annotations { 4 } else { 3 };
        command.arg(format!("--spirv-max-version=1.{minor}"));
        command.args(TRANSLATE).args(["-o", "-", "-"]);
        command
    });
    [clang].into_iter().chain(translator).collect()
}
