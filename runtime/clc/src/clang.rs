//! How clang is run: its command line, and the text that goes before the source.

use crate::{Options, Standard, Toolchain, extensions::Extensions};
use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// `-cc1` calls the front end directly, without the driver.
const ARGUMENTS: &[&str] = &[
    "-cc1",
    "-triple",
    "spir64-unknown-unknown",
    "-emit-llvm",
    // No pass runs, so findings are true to the source. `-O1` only makes clang emit the bodies of
    // `inline` functions, which C99 leaves undefined at `-O0`.
    "-O1",
    "-disable-llvm-passes",
    "-disable-lifetime-markers",
    "-relaxed-aliasing",
    "-disable-free",
    "-disable-llvm-verifier",
    "-finclude-default-header",
    "-nostdsysteminc",
    "-cl-kernel-arg-info",
    "-ffp-contract=on",
    "-fno-threadsafe-statics",
    // C++ for OpenCL has no `typeid`.
    "-fno-rtti",
    "-debug-info-kind=line-tables-only",
    "-dwarf-version=4",
    "-fdebug-compilation-dir=.",
    "-ferror-limit",
    "19",
    "-D__OPENCL_VERSION__=300",
    // Lists the headers that it opens.
    "-H",
    "-o",
    "-",
];

/// When clang declares the built-in functions.
#[derive(Clone, Copy, PartialEq)]
pub enum BuiltIns {
    /// On meeting a name that nothing declares. This is quick, but a function of the program's then
    /// hides every built-in of its name, where it should be one more overload.
    OnFirstUse,
    /// Before the source, by parsing the 18,000 lines of `opencl-c.h`, and our `declarations.h`. Only
    /// this way has the functions of every extension.
    UpFront,
}

/// The command reads the source from standard input. Headers are sought in `dirs`, in order.
pub fn command(
    toolchain: &Toolchain,
    options: &Options,
    extensions: &Extensions<'_>,
    dirs: &[PathBuf],
    built_ins: BuiltIns,
) -> Command {
    let is_cpp = matches!(options.standard, Standard::Cpp10 | Standard::Cpp2021);
    let mut clang = Command::new(&toolchain.clang);
    // For standard input clang first seeks headers in its working directory; this one has none.
    clang.current_dir(toolchain.clang.parent().unwrap_or(Path::new("/")));
    clang.args(ARGUMENTS);
    if built_ins == BuiltIns::OnFirstUse {
        clang.arg("-fdeclare-opencl-builtins");
    }
    // clang's calls of program-scope destructors are wrong.
    clang.arg(match toolchain.version {
        ..20 => "-fno-c++-static-destructors",
        _ => "-fc++-static-destructors=none",
    });
    // With opaque pointers, these two versions don't say which values are images or samplers.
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
    clang
}

/// The text that goes between clang's own header and the source.
pub fn prelude(options: &Options, extensions: &Extensions<'_>, built_ins: BuiltIns) -> String {
    [
        "#pragma clang diagnostic push\n",
        "#pragma clang diagnostic ignored \"-Weverything\"\n",
        &extensions.directives(options),
        if built_ins == BuiltIns::UpFront { include_str!("declarations.h") } else { "" },
        // `CL_KERNEL_ATTRIBUTES` gives the type as the source spells it, which the IR doesn't keep.
        "#define vec_type_hint(T) vec_type_hint(T), annotate(\"vec_type_hint.\" #T)\n",
        // The specification makes `NAN` a constant expression. clang's has these bits, but isn't.
        "#undef NAN\n#define NAN __builtin_nanf(\"0x3fffff\")\n",
        "#pragma clang diagnostic pop\n",
    ]
    .concat()
}
