//! Compiles the runtime with Cargo, always optimised, and makes its two libraries.

use super::{Checkout, SONAME, Store, bundle};
use crate::error::{Error, Result};
use crate::files;
use crate::host::{self, Os, Platform, Toolchain};
use crate::text::words;
use cacl_protocol::VERSION_SCRIPT;
use camino::{Utf8Path, Utf8PathBuf};
use xshell::{Shell, cmd};

/// The OpenCL functions that the runtime exports.
pub fn exported_names() -> impl Iterator<Item = &'static str> {
    let names = VERSION_SCRIPT.lines().filter_map(|line| line.trim().strip_suffix(';'));
    names.filter(|name| name.starts_with("cl"))
}

/// What Rust's standard library needs beside the static runtime.
pub fn system_libraries(platform: &Platform) -> Vec<String> {
    let names: &[&str] = match platform.os {
        Os::Linux => &["pthread", "dl", "m", "c"],
        Os::Mac => &["System"],
        Os::Windows => &["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp"],
    };
    names.iter().map(|name| platform.system_library(name)).collect()
}

/// Links `archive` into an ELF library, which rustc cannot give a SONAME or symbol versions.
pub fn shared_library_flags(
    archive: &Utf8Path,
    soname: &str,
    version_script: &Utf8Path,
) -> Vec<String> {
    // Without -Bsymbolic-functions the dispatch table would bind back to the loader's own `cl*`.
    // Worker threads outlive dlclose, hence nodelete.
    words![
        "-shared",
        "-Xlinker",
        format!("-soname={soname}"),
        "-Xlinker",
        format!("--version-script={version_script}"),
        "-Wl,-Bsymbolic-functions,--gc-sections,--strip-debug,-z,nodelete,-z,noexecstack",
        "-Wl,--whole-archive",
        archive,
        "-Wl,--no-whole-archive",
    ]
}

pub fn compile(
    store: &Store,
    checkout: Option<&Checkout>,
    toolchain: &Toolchain,
    jobs: usize,
) -> Result {
    let scratch = store.directory.join("scratch");
    files::empty_dir(&scratch)?;
    let archive = run_cargo(&scratch, checkout, toolchain, jobs)?;
    match toolchain.platform.os {
        Os::Linux => make_libraries(&archive, &scratch, store, toolchain)?,
        // Projects link their own from the archive. rustc's is for asking about the device.
        Os::Mac => {
            files::copy(&archive.with_extension("dylib"), &store.shared_library())?;
            files::copy(&archive, &store.archive())?
        }
        // A DLL has neither a SONAME nor symbol versions, so rustc's will do.
        Os::Windows => {
            let import = if toolchain.platform.is_msvc() { "CL.dll.lib" } else { "libCL.dll.a" };
            files::copy(&archive.with_file_name(super::DLL), &store.shared_library())?;
            files::copy(&archive.with_file_name(import), &store.import_library())?;
            files::copy(&archive, &store.archive())?
        }
    }
    files::remove_dir(&scratch)
}

fn run_cargo(
    scratch: &Utf8Path,
    checkout: Option<&Checkout>,
    toolchain: &Toolchain,
    jobs: usize,
) -> Result<Utf8PathBuf> {
    let platform = &toolchain.platform;
    let cargo = host::cargo().ok_or_else(|| {
        let advice = "install Rust from https://rustup.rs, use cacl's binary archive, or set CACL_RUNTIME_DIR to a prefix that has lib/libCL.so";
        Error::failed("building the runtime needs cargo, which is not on PATH").help(advice.to_owned())
    })?;
    let shell = Shell::new()?;
    shell.change_dir(checkout.map_or(scratch, |checkout| checkout.root));
    let mut target_dir =
        checkout.map_or(scratch.join("target"), |checkout| checkout.target_dir.into());
    // Cargo finds an inherited jobserver by itself.
    let jobs = (!host::jobserver::is_inherited()).then(|| format!("--jobs={jobs}"));
    let mut command = cmd!(
        shell,
        "{cargo} build --release --package cacl-runtime --lib {jobs...} --target-dir {target_dir}"
    )
    .quiet();
    if checkout.is_none() {
        bundle::unpack(scratch)?;
        // Every project shares the result, so one project's flags must not shape it.
        let is_setting = |name: &str| {
            name.starts_with("CARGO_PROFILE_")
                || ["CFLAGS", "CXXFLAGS", "CARGO_BUILD_BUILD_DIR"].contains(&name)
        };
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting))
        {
            command = command.env_remove(name);
        }
        command = command
            .env("CARGO_ENCODED_RUSTFLAGS", "")
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "3")
            .env("CARGO_PROFILE_RELEASE_PANIC", "unwind");
    }
    if checkout.is_none() || platform.is_cross() {
        command = command.args(["--target", &platform.triple]);
        target_dir.push(&platform.triple);
    }
    if platform.is_cross() {
        let triple = platform.triple.to_uppercase().replace(['-', '.'], "_");
        command = command.env(format!("CARGO_TARGET_{triple}_LINKER"), toolchain.linker_program());
    }
    let mut outcome = command.run();
    let in_home = || Some(format!("{}/.cargo", std::env::home_dir()?.to_str()?));
    let cargo_home = host::variable("CARGO_HOME").or_else(in_home);
    if outcome.is_err() && !cargo_home.is_some_and(|home| host::is_writable(home.as_ref())) {
        eprintln!("Cargo's home is not writable; trying again with a temporary one");
        outcome = command.env("CARGO_HOME", scratch.join("cargo-home")).run();
    }
    outcome.map_err(|_| {
        let advice = format!("cross-building it needs `rustup target add {}`; or set CACL_RUNTIME_DIR to a runtime for that target", platform.triple);
        Error::failed("the runtime did not build").help(platform.is_cross().then_some(advice))
    })?;
    Ok(target_dir.join("release").join(if platform.is_msvc() { "CL.lib" } else { "libCL.a" }))
}

/// rustc's archive holds all of the standard library under global names, which is slow to link and
/// clashes with other Rust code. This leaves one object whose only global names are OpenCL's.
fn make_libraries(
    rust_archive: &Utf8Path,
    scratch: &Utf8Path,
    store: &Store,
    toolchain: &Toolchain,
) -> Result {
    let shell = Shell::new()?;
    shell.change_dir(scratch);
    let (cc, cc_args) = (toolchain.c.program(), &toolchain.c.words[1..]);
    let (ar, ar_args) = (toolchain.archiver.program(), &toolchain.archiver.words[1..]);
    let roots = exported_names().map(|name| format!("-Wl,--undefined={name}"));
    cmd!(shell, "{cc} {cc_args...} -r -nostdlib -Wl,--gc-sections,--force-group-allocation {roots...} {rust_archive} -o cacl.o").quiet().run()?;
    let objcopy = cmd!(shell, "{cc} {cc_args...} -print-prog-name=objcopy").read()?;
    let keep = exported_names().map(|name| format!("--keep-global-symbol={name}"));
    cmd!(shell, "{objcopy} --strip-debug -R .llvmbc -R .llvmcmd {keep...} cacl.o").quiet().run()?;
    cmd!(shell, "{ar} {ar_args...} crsD libCL.a cacl.o").quiet().run()?;

    shell.write_file("exports.map", VERSION_SCRIPT)?;
    let flags = shared_library_flags("libCL.a".into(), SONAME, "exports.map".into());
    let libraries = system_libraries(&toolchain.platform);
    cmd!(shell, "{cc} {cc_args...} {flags...} {libraries...} -o libCL.so").quiet().run()?;
    files::copy(&scratch.join("libCL.so"), &store.shared_library())?;
    files::copy(&scratch.join("libCL.a"), &store.archive())
}
