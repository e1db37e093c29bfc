//! Turns a kernel's source into a SPIR-V module, and a module into a header.

use super::action::{Done, write_if_changed};
use crate::error::{Error, Result};
use crate::manifest::KernelLanguage;
use crate::{files, text};
use cacl_clc::{Compiler, Options, Request, Source, Stage, Toolchain};
use cacl_protocol::extensions::{Extension, Offered};
use camino::{Utf8Path, Utf8PathBuf};
use std::sync::LazyLock;

/// Changes with the kernel compiler, and with the release of cacl that drives it.
pub fn environment() -> u64 {
    static FINGERPRINT: LazyLock<u64> = LazyLock::new(|| {
        text::hash((
            Toolchain::find().ok().map(|tools| tools.fingerprint()),
            env!("CACL_BUNDLE_HASH"),
        ))
    });
    *FINGERPRINT
}

/// Those of the default device, and each other one whose macro the options define.
pub fn extensions(options: &[String]) -> Vec<&'static str> {
    let words = options.iter().map(|option| option.strip_prefix("-D").unwrap_or(option));
    let defined: Vec<_> = words.filter_map(|word| word.split('=').next()).collect();
    let mut names = cacl_clc::ALL_EXTENSIONS.to_vec();
    for Extension { name, .. } in Extension::offered(&[Offered::OnRequest]) {
        names.retain(|other| other != name || defined.contains(name));
    }
    names
}

pub fn compile(
    source: &Utf8Path,
    language: KernelLanguage,
    options: &[String],
    directory: &Utf8Path,
    module: &Utf8Path,
) -> Result<Done> {
    let mut done = Done::default();
    let words = match language {
        KernelLanguage::Binary => cacl_clc::read_module(&files::read(source)?)
            .map_err(|cause| Error::failed(format_args!("{source}: error: {cause}")))?,
        KernelLanguage::Assembly => {
            cacl_clc::assemble(source.as_std_path()).map_err(Error::failed)?
        }
        KernelLanguage::OpenClC => {
            let request = Request {
                source: Source::File(source.as_std_path()),
                options: &Options::from_words(options, Stage::Compile).map_err(Error::failed)?,
                headers: &[],
                extensions: &extensions(options),
                directory: Some(directory.as_std_path()),
            };
            let compiled = Compiler::find()
                .and_then(|compiler| compiler.compile(&request))
                .map_err(Error::failed)?;
            done.output = compiled.log;
            done.discovered = compiled
                .includes
                .into_iter()
                .chain(compiled.shadows)
                .map(files::utf8)
                .collect::<Result<_>>()?;
            compiled.words
        }
    };
    write_if_changed(module, &cacl_clc::to_bytes(&words))?;
    Ok(done)
}

/// `inputs` are the module and, for OpenCL C, its source.
pub fn header(identifier: &str, inputs: &[Utf8PathBuf]) -> Result<String> {
    let module = files::read(&inputs[0])?;
    let row = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte},")).collect::<String>() + "\n";
    let rows: String = module.chunks(32).map(row).collect();
    let mut header = format!(
        "/* Written by cacl. */
#pragma once
#include <stddef.h>

/* Drivers may read a module as 32-bit words. */
#ifdef _MSC_VER
__declspec(align(4))
#else
__attribute__((aligned(4)))
#endif
static const unsigned char {identifier}_spv[] = {{
{rows}}};
static const size_t {identifier}_spv_size = sizeof {identifier}_spv;
"
    );
    if let Some(source) = inputs.get(1) {
        let source = files::read(source)?;
        let lines: String = source
            .split_inclusive(|byte| *byte == b'\n')
            .map(|line| format!("\n\"{}\"", text::c_escape(line)))
            .collect();
        header += &format!("\nstatic const char {identifier}_source[] = \"\"{lines};\n");
    }
    Ok(header)
}
