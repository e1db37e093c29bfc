//! `doctor`: what is in use on this machine, and why the rest does not work.

use super::devices;
use crate::cli::Shared;
use crate::device::installed::{self, Entry};
use crate::device::{Device, Driver};
use crate::error::{Error, Result};
use crate::host::loader::{self, Flavour};
use crate::host::{self, Environment, Os, Tool, Toolchain, packages};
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
    // `cl` has no such flag, but always starts with its version, on standard error.
    let printed = if output.stdout.is_empty() { &output.stderr } else { &output.stdout };
    let version = String::from_utf8_lossy(printed).lines().next().unwrap_or_default().to_owned();
    Ok(format!("{} ({version})", tool.programs.last().map_or(tool.program(), |path| path.as_str())))
}

fn loader_in_use() -> Diagnosis {
    let path = loader::candidates()
        .next()
        .ok_or("there is no libOpenCL.so.1, which --link loader needs")?;
    Ok(format!("{path} ({})", Flavour::of(&path).describe()))
}

fn elevation() -> Diagnosis {
    match crate::os::is_root() {
        true => Err("this process is elevated, so Khronos's loader ignores OCL_ICD_FILENAMES and finds only \
                     the registry's drivers.\nUse a prompt that is not elevated, or --link direct."
            .into()),
        false => Ok("this process is not elevated, so Khronos's loader reads OCL_ICD_FILENAMES".into()),
    }
}

/// What the loader in use will make of the variables that choose drivers.
fn variable_problems(path: &Utf8Path) -> Vec<(&'static str, String)> {
    let (mut problems, has_list) = (Vec::new(), !installed::listed_libraries().is_empty());
    let reads_list = loader::mentions(path, "OCL_ICD_FILENAMES");
    if has_list && !reads_list {
        problems.push((
            "OCL_ICD_FILENAMES",
            "this loader does not read it; name a directory of .icd files in OCL_ICD_VENDORS"
                .into(),
        ));
    }
    if Flavour::of(path) == Flavour::Khronos && installed::lone_vendor().is_some() {
        let result = if has_list { "only the drivers of OCL_ICD_FILENAMES" } else { "no platform" };
        let problem =
            format!("it is not a directory, which Khronos's loader needs, so that finds {result}");
        problems.push(("OCL_ICD_VENDORS", problem));
    } else if Flavour::of(path) == Flavour::Khronos
        && host::variable("OPENCL_VENDOR_PATH").is_some()
    {
        problems.push((
            "OPENCL_VENDOR_PATH",
            "Khronos's loader does not read it; use OCL_ICD_VENDORS".into(),
        ));
    }
    problems
}

fn kernel_compiler() -> Diagnosis {
    let tools = cacl_clc::Toolchain::find()
        .map_err(|error| format!("{error}\nPrograms made from SPIR-V work without it."))?;
    Ok(format!("{} (clang {})", tools.clang.display(), tools.version))
}

fn devices_of(probed: Result<Vec<Device>>, library: &Utf8Path) -> Diagnosis {
    let devices = probed.map_err(|error| error.message)?;
    if devices.is_empty() {
        return Err(format!("{library} loads, but has no device"));
    }
    if let Some(problem) = Driver::at(library).loader_problem(&devices) {
        return Err(problem);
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
    if project.toolchain.platform.is_cross() {
        return Ok(format!("{library}; `cacl devices --emulator COMMAND` tries it"));
    }
    devices_of(Driver::at(&library).probe(&Environment::default(), &[]), &library)
}

fn show_loader(toolchain: &Toolchain) {
    if toolchain.platform.os == Os::Mac {
        println!(
            "note     --link loader runs on Apple's driver; only direct and static reach cacl's runtime"
        );
        return;
    }
    show(
        "loader to link",
        packages::loader_to_link(toolchain).map(Into::into).ok_or(match toolchain.platform.os {
            Os::Windows => {
                "the linker finds no import library for OpenCL.dll, which only --link loader needs"
                    .into()
            }
            _ => "the linker finds no libOpenCL.so".into(),
        }),
    );
    if cfg!(windows) {
        show("elevation", elevation());
    } else {
        show("loader at run time", loader_in_use());
    }
}

fn show_drivers(project: &Project) {
    let problems =
        loader::real_loaders().next().map(|path| variable_problems(&path)).unwrap_or_default();
    let is_read = |variable: &str| problems.iter().all(|(name, _)| *name != variable);
    let mut entries = installed::all();
    entries.retain(|entry| match installed::listed_libraries().contains(entry) {
        true => is_read("OCL_ICD_FILENAMES"),
        false => is_read("OCL_ICD_VENDORS") && is_read("OPENCL_VENDOR_PATH"),
    });
    if entries.is_empty() && problems.is_empty() && !cfg!(windows) {
        println!(
            "note     the loader finds no .icd file; checks need none, as they bring cacl's own"
        );
    }
    problems.into_iter().for_each(|(variable, problem)| show(variable, Err(problem)));
    let built = installed::icd_files_in(&project.build_dir.join("share/OpenCL/vendors"));
    for entry in entries.into_iter().chain(built.into_iter().map(Entry::IcdFile)) {
        match &entry {
            Entry::IcdFile(path) => show(path.as_str(), icd(path)),
            Entry::Library(path) => {
                let probed =
                    Driver::of(&entry).and_then(|it| it.probe(&Environment::default(), &[]));
                show(path.as_str(), devices_of(probed, path))
            }
        }
    }
}

/// Fails only for what would stop cacl itself, since checks never see the machine's drivers.
pub fn doctor(shared: &Shared) -> Result {
    let project = Project::open(shared, Opening { manifest_optional: true, ..Opening::default() })?;
    let toolchain = &project.toolchain;
    show("C compiler", compiler(&toolchain.c));
    show("C++ compiler", compiler(&toolchain.cxx));
    show(
        "OpenCL headers",
        packages::opencl_header(toolchain)
            .map(Into::into)
            .ok_or("the compiler finds no CL/cl.h".into()),
    );
    show_loader(toolchain);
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
    show_drivers(&project);
    crate::setup::Missing::find(&project.manifest, toolchain)
        .advice()
        .map_or(Ok(()), |advice| Err(Error::failed(advice)))
}
