//! Creating programs, and queries about them.

use super::prelude::*;
use crate::core::binary::Binary;
use crate::core::program::{Origin, Program};
use crate::core::report;

/// The devices of a `device_list`, or all of `known` if there is none.
pub fn device_list(
    known: &[Arc<Device>],
    count: cl_uint,
    list: In<Handle<Device>>,
) -> Result<Vec<Arc<Device>>> {
    let device = |handle: Handle<Device>| {
        let device = handle.get()?;
        ensure!(
            device.position_in(known).is_some(),
            CL_INVALID_DEVICE,
            "a device is not one that the program can be built for"
        );
        Ok(device)
    };
    match list.optional_list(count, "device_list")? {
        none if none.is_empty() => Ok(known.to_vec()),
        handles => handles.into_iter().map(device).collect(),
    }
}

#[apply(create)]
fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
) -> Result<Arc<Program>> {
    let context = context.get()?;
    let mut text = Vec::new();
    for (index, string) in strings.list(count, "strings")?.into_iter().enumerate() {
        let counted = string.cast::<u8>();
        let piece = match lengths.at(index) {
            None | Some(0) => string.c_str().map(|it| it.to_bytes()),
            Some(length) => counted.bytes(length),
        };
        let piece = piece.ok_or_else(|| error!(CL_INVALID_VALUE, "string {index} is null"))?;
        // Hosts often count the terminator in the length.
        let end = piece.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        text.try_reserve(end).map_err(|why| error!(CL_OUT_OF_HOST_MEMORY, "{why}"))?;
        text.extend(&piece[..end]);
    }
    Program::new(context.devices.clone(), context, Origin::Source(text.into()))
}

#[apply(create)]
fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: In<u8>,
    length: usize,
) -> Result<Arc<Program>> {
    let context = context.get()?;
    let Some(spirv) = il.bytes(length).filter(|bytes| !bytes.is_empty()) else {
        fail!(CL_INVALID_VALUE, "il is null or empty");
    };
    let origin = Origin::il(spirv).inspect_err(|error| report::refused_code(&context, error))?;
    Program::new(context.devices.clone(), context, origin)
}

#[apply(create)]
fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> Result<Arc<Program>> {
    let context = context.get()?;
    devices.list(count, "device_list")?;
    let devices = device_list(&context.devices, count, devices)?;
    let read = |(binary, length): (In<u8>, usize)| match binary.bytes(length) {
        None | Some([]) => fail!(CL_INVALID_VALUE, "a binary is null or empty"),
        Some(bytes) => Binary::from_bytes(bytes)
            .map_err(|why| error!(CL_INVALID_BINARY, "the binary cannot be used: {why}")),
    };
    let given = binaries.list(count, "binaries")?.into_iter().zip(lengths.list(count, "lengths")?);
    let binaries: Vec<_> = given.map(read).collect();
    let status =
        |binary: &Result<Binary>| binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS);
    statuses.set_all(&binaries.iter().map(status).collect::<Vec<_>>());
    let binaries = binaries.into_iter().collect::<Result<_>>();
    let binaries = binaries.inspect_err(|error| report::refused_code(&context, error))?;
    Program::new(devices, context, Origin::Binaries(binaries))
}

#[apply(create)]
fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    _names: In<c_char>,
) -> Result<Arc<Program>> {
    device_list(&context.get()?.devices, count, devices)?;
    fail!(CL_INVALID_VALUE, "the device has no built-in kernels")
}

counted!(Program, clRetainProgram, clReleaseProgram);

#[apply(call)]
fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> Result<()> {
    let program = program.get()?;
    let expected = program.spec_constant_size(id)?;
    ensure!(size == expected, CL_INVALID_VALUE, "constant {id} has {expected} bytes, not {size}");
    value.require("spec_value")?;
    program.specialise(id, value.iter(size).collect());
    Ok(())
}

#[apply(call)]
fn clSetProgramReleaseCallback(
    program: Handle<Program>,
    _callback: UserData,
    _user_data: UserData,
) -> Result<()> {
    program.get()?;
    fail!(CL_INVALID_OPERATION, "programs have no global destructors")
}

#[apply(query)]
fn clGetProgramInfo(program: Handle<Program>, name: cl_program_info) -> Result<Info> {
    let program = program.get()?;
    let binaries = || {
        let builds = program.builds().into_iter();
        builds.map(|build| build.binary.map(|it| it.to_bytes()).unwrap_or_default())
    };
    Ok(match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => Info::references(&program),
        (CL_PROGRAM_CONTEXT, _) => Info::handle(&program.context),
        (CL_PROGRAM_NUM_DEVICES, _) => Info::of(program.devices.len() as cl_uint),
        (CL_PROGRAM_DEVICES, _) => Info::list(program.devices.iter().map(|it| it.id().address())),
        (CL_PROGRAM_SOURCE, Origin::Source(text)) => Info::text(text),
        (CL_PROGRAM_SOURCE, _) => Info::text(""),
        (CL_PROGRAM_IL, Origin::Il { spirv, .. }) => Info::Bytes(spirv.to_vec()),
        (CL_PROGRAM_IL, _) => Info::Bytes(Vec::new()),
        (CL_PROGRAM_BINARY_SIZES, _) => Info::list(binaries().map(|binary| binary.len())),
        (CL_PROGRAM_BINARIES, _) => Info::Binaries(binaries().collect()),
        (CL_PROGRAM_NUM_KERNELS, _) => Info::of(program.kernel_names()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => Info::text(program.kernel_names()?.join(";")),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, _) => {
            Info::of(program.any_executable()?.linked.has_initialisers())
        }
        (CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.any_executable().map(|_| Info::of(false))?
        }
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(query)]
fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
) -> Result<Info> {
    let program = program.get()?;
    let build = program.build_for(&*device.get()?)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(build.options),
        CL_PROGRAM_BUILD_LOG => Info::text(build.log),
        CL_PROGRAM_BINARY_TYPE => {
            Info::of(build.binary.map_or(CL_PROGRAM_BINARY_TYPE_NONE, |it| it.kind))
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            Info::of(build.executable.map_or(0, |it| it.variable_bytes()))
        }
        _ => return Err(Info::unknown(name)),
    })
}
