//! Tests against the real clang and SPIRV-Tools.

mod built_ins;
mod cache;
mod compile;
mod debug_info;
mod environment;
mod module;
mod options;
mod ordering;
mod translation;

use cacl_clc::*;
use std::{fs, path::Path, process::Command, time::SystemTime};

fn uncached() -> Compiler {
    let toolchain = Toolchain::find().unwrap();
    Compiler { toolchain, cache: None }
}

fn request<'a>(source: &'a str, options: &'a Options) -> Request<'a> {
    Request {
        source: Source::Text(source.as_bytes()),
        options,
        headers: &[],
        extensions: ALL_EXTENSIONS,
        directory: None,
    }
}

fn parsed(options: &str) -> Options {
    Options::parse(options, Stage::Compile).unwrap()
}

fn build(source: &str, options: &str) -> Result<Compiled, Error> {
    uncached().compile(&request(source, &parsed(options)))
}

/// The disassembly, once `spirv-val` has accepted the module.
fn validated(words: &[u32]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, to_bytes(words)).unwrap();
    let [_, text] = ["spirv-val", "spirv-dis"].map(|tool| {
        let output = Command::new(tool).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    });
    text
}

/// What clang's preprocessor makes of a text, with none of cacl's settings.
fn run_clang(arguments: &[&str], text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let mut clang = Command::new(Toolchain::find().unwrap().clang);
    clang.args(["-cc1", "-triple", "spir64", "-fdeclare-opencl-builtins", "-E", "-P"]);
    let output = clang.args(arguments).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Writes a file that looks as if it was saved long ago.
fn write(path: &Path, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
}
