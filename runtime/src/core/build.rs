//! Takes a program from source or SPIR-V to a binary, and from binaries to an executable.

use super::binary::{Binary, SpecConstants, Unit};
use super::device::Device;
use super::executable::Executable;
use super::program::{Build, Origin, Program};
use super::record::{Compilation, Recipe, recover_sources};
use crate::error::{Result, catch_panic};
use cacl_clc::{Compiler, Options, Request, Source, Stage, Standard};
use opencl_sys::*;
use std::sync::Arc;

/// The variable whose options are added to those of every program. `--cl-options` sets it.
const EXTRA_OPTIONS: &str = "CA_EXTRA_COMPILE_OPTS";
const CXX_FOR_OPENCL: &str = "cl_ext_cxx_for_opencl";

/// An embedded header's name and text.
pub type Header = (String, Arc<[u8]>);

/// A binary with the warnings for the log, or the log of a failure.
type Translated = std::result::Result<(Binary, String), String>;

pub fn build(program: &Program, devices: &[Arc<Device>], text: &str) -> Result<()> {
    let is_linked = matches!(program.origin, Origin::Link);
    ensure!(!is_linked, CL_INVALID_OPERATION, "the program came from clLinkProgram");
    let indices = indices(program, devices)?;
    let constants = program.begin_build(&indices, text)?;
    let options =
        parse(program, &indices, text).map_err(|why| error!(CL_INVALID_BUILD_OPTIONS, "{why}"))?;
    let mut compiled = None;
    let outcome = conclude(program, &indices, text, |index| {
        let translate = || translate(program, &options, text, &[], &constants);
        let (binary, log) = match &program.origin {
            Origin::Binaries(binaries) => {
                let mut binary = binaries[index].clone();
                recover_sources(&mut binary, |source, headers| {
                    Some(compile_source(program, source, &options, text, headers).ok()?.0)
                });
                (binary, String::new())
            }
            _ => compiled.get_or_insert_with(translate).clone()?,
        };
        Ok((Binary { kind: CL_PROGRAM_BINARY_TYPE_EXECUTABLE, ..binary }, log))
    });
    outcome.map_err(|why| error!(CL_BUILD_PROGRAM_FAILURE, "{why}"))
}

pub fn compile(
    program: &Program,
    devices: &[Arc<Device>],
    text: &str,
    headers: &[Header],
) -> Result<()> {
    let has_code = matches!(program.origin, Origin::Source(_) | Origin::Il { .. });
    ensure!(has_code, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V");
    let indices = indices(program, devices)?;
    let constants = program.begin_build(&indices, text)?;
    let options = parse(program, &indices, text)
        .map_err(|why| error!(CL_INVALID_COMPILER_OPTIONS, "{why}"))?;
    let mut compiled = None;
    let outcome = conclude(program, &indices, text, |_| {
        compiled
            .get_or_insert_with(|| translate(program, &options, text, headers, &constants))
            .clone()
    });
    outcome.map_err(|why| error!(CL_COMPILE_PROGRAM_FAILURE, "{why}"))
}

/// Links `inputs` into the new `program`, for each of its devices that they were compiled for.
pub fn link(program: &Program, inputs: &[Arc<Program>], text: &str) -> Result<()> {
    let options = Options::parse(text, Stage::Link)
        .map_err(|why| error!(CL_INVALID_LINKER_OPTIONS, "{why}"))?;
    let mut parts = Vec::new();
    for device in &program.devices {
        let binaries = inputs.iter().filter_map(|input| input.build_for(device).ok()?.binary);
        let linkable: Vec<_> =
            binaries.filter(|it| it.kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE).collect();
        ensure!(
            [0, inputs.len()].contains(&linkable.len()),
            CL_INVALID_OPERATION,
            "an input is not a compiled object or a library"
        );
        parts.push(linkable);
    }
    let indices: Vec<_> = (0..parts.len()).filter(|index| !parts[*index].is_empty()).collect();
    ensure!(
        !indices.is_empty(),
        CL_INVALID_OPERATION,
        "no input is a compiled object or a library"
    );
    let outcome = conclude(program, &indices, text, |index| {
        let parts = &parts[index];
        let binary = Binary {
            kind: match options.create_library {
                true => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                false => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            },
            uniform_work_groups: parts.iter().any(|part| part.uniform_work_groups),
            no_argument_info: parts.iter().all(|part| part.no_argument_info),
            units: parts.iter().flat_map(|part| part.units.clone()).collect(),
        };
        Ok((binary, String::new()))
    });
    outcome.map_err(|why| error!(CL_LINK_PROGRAM_FAILURE, "{why}"))
}

fn indices(program: &Program, devices: &[Arc<Device>]) -> Result<Vec<usize>> {
    devices.iter().map(|device| program.index_of(device)).collect()
}

fn with_extra_options(text: &str) -> String {
    match std::env::var(EXTRA_OPTIONS) {
        Ok(extra) => format!("{text} {extra}"),
        Err(_) => text.into(),
    }
}

/// Bad options end the build, with their reason in its log.
fn parse(program: &Program, indices: &[usize], text: &str) -> std::result::Result<Options, String> {
    // The program's own options are judged alone, so that the log blames the right ones.
    let options = Options::parse(text, Stage::Compile).map_err(|why| why.0).and_then(|_| {
        Options::parse(&with_extra_options(text), Stage::Compile)
            .map_err(|why| format!("{EXTRA_OPTIONS}: {why}"))
    });
    let options = options.and_then(|options| {
        let is_cpp = matches!(options.standard, Standard::Cpp10 | Standard::Cpp2021);
        match is_cpp && !program.context.limits().features.has(CXX_FOR_OPENCL) {
            true => {
                Err(format!("C++ needs {CXX_FOR_OPENCL}, which the device profile switches off"))
            }
            false => Ok(options),
        }
    });
    if let Err(why) = &options {
        let _ = conclude(program, indices, text, |_| Err(format!("error: {why}\n")));
    }
    options
}

/// `text` is what `options` were read from.
fn translate(
    program: &Program,
    options: &Options,
    text: &str,
    headers: &[Header],
    constants: &SpecConstants,
) -> Translated {
    let mut options = options.clone();
    let (unit, log) = match &program.origin {
        Origin::Source(source) => compile_source(program, source, &options, text, headers)?,
        Origin::Il { spirv, .. } => {
            // A program from SPIR-V may use all that OpenCL C 3.0 has, including non-uniform
            // work-groups.
            options.standard = Standard::Cl30;
            options.kernel_arg_info = true;
            let (spirv, constants) = (spirv.clone(), constants.clone());
            let unit = Unit { spirv, constants, texts: Vec::new(), recipe: None };
            (Unit { recipe: Recipe::of_spirv(&unit, text), ..unit }, String::new())
        }
        Origin::Binaries(_) | Origin::Link => unreachable!("these have nothing to translate"),
    };
    let binary = Binary {
        kind: CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        uniform_work_groups: options.uniform_work_groups(),
        no_argument_info: !options.kernel_arg_info,
        units: vec![unit],
    };
    Ok((binary, log))
}

/// Gives a unit with the warnings for the log, or the log of a failure.
fn compile_source(
    program: &Program,
    source: &Arc<[u8]>,
    options: &Options,
    text: &str,
    headers: &[Header],
) -> std::result::Result<(Unit, String), String> {
    // Each name becomes a macro, and the specification gives this extension none.
    let mut extensions = program.context.limits().features.names.clone();
    extensions.retain(|name| *name != CXX_FOR_OPENCL);
    let embedded = headers.iter().map(|(name, text)| cacl_clc::Header { name, text });
    let request = Request {
        source: Source::Text(source),
        options,
        headers: &embedded.collect::<Vec<_>>(),
        extensions: &extensions,
        directory: None,
    };
    let compiled = Compiler::find().and_then(|compiler| compiler.compile(&request));
    let compiled = compiled.map_err(|error| error.to_string())?;
    let recipe = Recipe::of_source(&Compilation {
        source,
        options: &with_extra_options(text),
        headers,
        include_dirs: &options.include_dirs,
        includes: &compiled.includes,
    });
    let unit = Unit {
        spirv: cacl_clc::to_bytes(&compiled.words).into(),
        constants: SpecConstants::new(),
        texts: [&[(compiled.name, source.clone())], headers].concat(),
        recipe,
    };
    Ok((unit, compiled.log))
}

/// Gives each device its binary, and its own executable with its own program-scope variables.
/// On failure returns the most informative line of the log.
fn conclude(
    program: &Program,
    indices: &[usize],
    options: &str,
    mut binary_for: impl FnMut(usize) -> Translated,
) -> std::result::Result<(), String> {
    let link_options = matches!(program.origin, Origin::Link).then_some(options);
    let mut outcome = Ok(());
    for &index in indices {
        let attempt = || {
            let (binary, log) = binary_for(index)?;
            let executable = (binary.kind == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
                .then(|| Executable::link(&binary, link_options, program.context.limits()))
                .transpose()
                .map_err(|why| format!("{log}error: {why}\n"))?;
            let binary = Some(binary);
            Ok(Build { log, binary, executable, ..Build::new(CL_BUILD_SUCCESS, options) })
        };
        // A panic must not leave the build in progress for ever.
        let build =
            catch_panic(attempt).unwrap_or_else(|it| Err(format!("error: {}\n", it.reason)));
        let build = build.unwrap_or_else(|log| {
            let first_error = log.lines().find(|line| line.contains("error"));
            outcome = Err(first_error.unwrap_or(log.trim_end()).into());
            Build { log, ..Build::new(CL_BUILD_ERROR, options) }
        });
        program.end_build(index, build);
    }
    outcome
}
