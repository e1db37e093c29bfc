//! Building, compiling and linking programs. Each finishes before its call returns.

use super::prelude::*;
use super::program::device_list;
use crate::core::build::{self, Header};
use crate::core::device::has_compiler;
use crate::core::program::{Origin, Program};
use crate::error::Error;

type Callback = Option<extern "C" fn(Handle<Program>, UserData)>;

/// Calls the application's callback if a build has taken place, whether or not it succeeded.
fn notify(
    outcome: Result<()>,
    program: Handle<Program>,
    callback: Callback,
    user_data: UserData,
) -> Result<()> {
    let code = outcome.as_ref().map_or_else(|error| error.code, |()| CL_SUCCESS);
    let took_place = matches!(
        code,
        CL_SUCCESS
            | CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE
    );
    if let Some(callback) = callback.filter(|_| took_place) {
        callback(program, user_data);
    }
    outcome
}

/// Source on a device with no compiler has an error code of its own. The log still says what to
/// install.
fn blame_missing_compiler(program: &Program, error: Error) -> Error {
    let needs_compiler = matches!(program.origin, Origin::Source(_))
        && matches!(error.code, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE);
    match needs_compiler && !has_compiler() {
        true => error!(CL_COMPILER_NOT_AVAILABLE, "{}", error.reason),
        false => error,
    }
}

#[apply(call)]
fn clBuildProgram(
    handle: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    callback: Callback,
    user_data: UserData,
) -> Result<()> {
    let program = handle.get()?;
    let devices = device_list(&program.devices, count, devices)?;
    user_data.check_has(&callback)?;
    let outcome = build::build(&program, &devices, &options.text().unwrap_or_default());
    notify(outcome, handle, callback, user_data).map_err(|it| blame_missing_compiler(&program, it))
}

#[apply(call)]
fn clCompileProgram(
    handle: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: In<In<c_char>>,
    callback: Callback,
    user_data: UserData,
) -> Result<()> {
    let program = handle.get()?;
    let devices = device_list(&program.devices, count, devices)?;
    user_data.check_has(&callback)?;
    let read = |(header, name): (Handle<Program>, In<c_char>)| -> Result<Header> {
        let header = header.get()?;
        program.context.check_owns(&*header, "header")?;
        match (name.text(), &header.origin) {
            (Some(name), Origin::Source(text)) => Ok((name.into(), text.clone())),
            (None, _) => fail!(CL_INVALID_VALUE, "a header's name is null"),
            _ => fail!(CL_INVALID_OPERATION, "a header was not created from source"),
        }
    };
    let names = header_names.optional_list(header_count, "header_include_names")?;
    let headers = headers.optional_list(header_count, "input_headers")?;
    let headers = headers.into_iter().zip(names).map(read).collect::<Result<Vec<_>>>()?;
    let outcome = build::compile(&program, &devices, &options.text().unwrap_or_default(), &headers);
    notify(outcome, handle, callback, user_data).map_err(|it| blame_missing_compiler(&program, it))
}

#[apply(create)]
fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    callback: Callback,
    user_data: UserData,
) -> Result<(Handle<Program>, Result<()>)> {
    let context = context.get()?;
    let devices = device_list(&context.devices, count, devices)?;
    user_data.check_has(&callback)?;
    let input = |handle: Handle<Program>| {
        let program = handle.get()?;
        context.check_owns(&*program, "input program").map(|()| program)
    };
    let inputs = inputs.list(input_count, "input_programs")?.into_iter().map(input);
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let program = Program::new(devices, context, Origin::Link)?;
    let outcome = match build::link(&program, &inputs, &options.text().unwrap_or_default()) {
        Err(error) if error.code != CL_LINK_PROGRAM_FAILURE => return Err(error),
        outcome => outcome,
    };
    let handle = Handle::publish(&program);
    Ok((handle, notify(outcome, handle, callback, user_data)))
}
