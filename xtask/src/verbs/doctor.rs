//! `doctor`: what is in use on this machine, and why the rest does not work.

use super::devices;
use crate::cli::Shared;
use crate::device::{Device, Driver};
use crate::error::{Error, Result};
use crate::host::loader::{self, Flavour};
use crate::host::{self, Environment, Tool, packages};
use crate::project::{Opening, Project};
use crate::{files, text};
use camino::Utf8Path;

/// What was found, or what is wrong.
type Diagnosis = Result<String, String>;

fn show(subject: &str, diagnosis: Diagnosis) {
    let (mark, text) = diagnosis.map_or_else(|problem| ("problem", problem), |fact| ("ok", fact));
    println!("{mark:<8} {subject}: {}", text.trim_end().replace('\n', "\n           "));
}

fn compiler(tool: &Tool) -> Diagnosis {
    let output = tool
        .command()
        .arg("--version")
        .output()
        .map_err(|cause| format!("cannot start {}: {cause}", tool.program()))?;
    let version =
        String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_owned();
    Ok(format!("{} ({version})", tool.programs.last().map_or(tool.program(), |path| path.as_str())))
}

fn loader_in_use() -> Diagnosis {
    let path = loader::candidates()
        .next()
        .ok_or("there is no libOpenCL.so.1, which --link loader needs")?;
    Ok(format!("{path} ({})", Flavour::of(&path).describe()))
}

fn kernel_compiler() -> Diagnosis {
    let tools = cacl_clc::Toolchain::find()
        .map_err(|error| format!("{error}\nPrograms made from SPIR-V work without it."))?;
    Ok(match &tools.llvm_spirv {
        Some(translator) => format!("{} with {}", tools.clang.display(), translator.display()),
        None => format!(
            "{} alone; with llvm-spirv its SPIR-V is more often valid",
            tools.clang.display()
        ),
    })
}

fn devices_of(probed: Result<Vec<Device>>, library: &Utf8Path) -> Diagnosis {
    let devices = probed.map_err(|error| error.message)?;
    if devices.is_empty() {
        return Err(format!("{library} loads, but has no device"));
    }
    Ok(devices.iter().fold(library.to_string(), |text, device| {
        format!("{text}\n{}, {}", device.platform, devices::describe(device))
    }))
}

/// Judges an `.icd` file as strictly as loaders do.
fn icd(path: &Utf8Path) -> Diagnosis {
    let bytes = files::read(path).map_err(|error| error.message)?;
    let text = String::from_utf8_lossy(&bytes);
    let name = text.strip_suffix('\n').unwrap_or(&text);
    let faults = [
        (name.trim().is_empty(), "it is empty"),
        (
            name.contains('\r'),
            "it has Windows line ends (CRLF), and loaders take the CR as part of the library's name",
        ),
        (
            name.starts_with(['\u{feff}', '\u{fffd}']),
            "it starts with a byte-order mark, which loaders take as part of the library's name",
        ),
        (
            name.contains('\n') || name.trim() != name,
            "it must hold one line, with no space around the library's name",
        ),
        (
            name.contains('/') && !name.starts_with('/'),
            "it gives a relative path, which loaders look for from the program's working directory",
        ),
    ];
    if let Some((_, fault)) = faults.iter().find(|(applies, _)| *applies) {
        return Err(fault.to_string());
    }
    if name.starts_with('/') && !Utf8Path::new(name).exists() {
        return Err(format!("it names {name}, which does not exist"));
    }
    devices_of(Driver::at(name.into()).probe(&Environment::default(), &[]), name.into())
}

fn runtime(project: &Project) -> Diagnosis {
    if !project.store.is_ready() {
        let cargo = host::cargo().ok_or("it is not built, and cargo is not on PATH to build it")?;
        return Ok(format!(
            "not built yet; the first build will make it in {} with {cargo}",
            project.store.directory
        ));
    }
    let library = project.store.shared_library();
    devices_of(Driver::at(&library).probe(&Environment::default(), &[]), &library)
}

/// Fails only for what would stop cacl itself, since checks never see the machine's drivers.
pub fn doctor(shared: &Shared) -> Result {
    let project = Project::open(shared, Opening { manifest_optional: true, ..Opening::default() })?;
    let toolchain = &project.toolchain;
    show("C compiler", compiler(&toolchain.c));
    show("C++ compiler", compiler(&toolchain.cxx));
    show(
        "OpenCL headers",
        packages::opencl_header(&toolchain.c)
            .map(Into::into)
            .ok_or("the compiler finds no CL/cl.h".into()),
    );
    show(
        "loader to link",
        packages::loader_to_link(&toolchain.c)
            .map(Into::into)
            .ok_or("the linker finds no libOpenCL.so".into()),
    );
    show("loader at run time", loader_in_use());
    show("kernel compiler", kernel_compiler());
    show(
        "SPIR-V assembler",
        host::find_program("spirv-as")
            .map(Into::into)
            .ok_or("there is no spirv-as, which .spvasm kernels need".into()),
    );
    show("cacl's runtime", runtime(&project));
    for name in [
        "OCL_ICD_VENDORS",
        "OCL_ICD_FILENAMES",
        "OPENCL_VENDOR_PATH",
        "OPENCL_LAYERS",
        "OPENCL_DYLIB_PATH",
    ] {
        if let Some(value) = host::variable(name) {
            println!("note     {name} is {}; checks do not inherit it", text::quote(&value));
        }
    }
    let installed = Driver::installed();
    if installed.is_empty() {
        println!(
            "note     the loader finds no .icd file; checks need none, as they bring cacl's own"
        );
    }
    let built = files::entries(&project.build_dir.join("share/OpenCL/vendors"));
    installed.iter().chain(&built).for_each(|path| show(path.as_str(), icd(path)));
    packages::Missing::find(&project.manifest, toolchain)
        .advice()
        .map_or(Ok(()), |advice| Err(Error::failed(advice)))
}
