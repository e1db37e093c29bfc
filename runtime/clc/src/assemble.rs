//! SPIR-V assembly to a module, through `spirv-as`.

use crate::{
    Error, install, module, process,
    toolchain::{program, search_path},
};
use std::{fs, path::Path, process::Command};

/// Assembles a `.spvasm` file, for the version in its `; Version: 1.2` comment or else for 1.0.
pub fn assemble(path: &Path) -> Result<Vec<u32>, Error> {
    let failed = |why: &str| Error::Failed(format!("{}: {}\n", path.display(), why.trim_end()));
    let text = fs::read_to_string(path).map_err(|error| failed(&format!("error: {error}")))?;
    let text = text.trim_start_matches('\u{feff}');
    let version = text.lines().find_map(|l| l.strip_prefix("; Version:"));
    let target = format!("spv{}", version.unwrap_or("1.0").trim());

    let assembler = program("spirv-as", &search_path());
    let mut command = Command::new(assembler.ok_or_else(install::missing_assembler)?);
    command.args(["--target-env", &target, "-o", "-", "-"]);
    let finished = process::run(command, text.as_bytes())?;
    module::read_module(&finished.output).map_err(|why| match &*finished.messages {
        "" => failed(&format!("error: the module is not whole: {why}")),
        messages => failed(messages),
    })
}
