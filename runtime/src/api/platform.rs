//! The platform, and how loaders find it.

use super::prelude::*;
use crate::core::device::{Platform, has_compiler};
use crate::core::features::name_and_version;
use crate::core::{handle, process, report, settings};
use cacl_protocol::extensions::{EXTENSIONS, Extension, Offered};
use std::sync::OnceLock;

/// Without cacl's own version: hosts search this text for "1.0", "1.1" and the like.
pub const VERSION: &str = "OpenCL 3.0 cacl";
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);

/// The specification lets only the embedded profile be without a compiler.
pub fn profile() -> &'static str {
    if has_compiler() { "FULL_PROFILE" } else { "EMBEDDED_PROFILE" }
}

/// The platform, which lives until the process ends, as global destructors may still use it.
pub fn platform() -> Result<&'static Arc<Platform>> {
    static PLATFORM: OnceLock<Result<Arc<Platform>>> = OnceLock::new();
    let platform = PLATFORM.get_or_init(|| {
        let settings = settings::load().map_err(|why| {
            report::print(format_args!("cacl: error: {why}"));
            error!(CL_PLATFORM_NOT_FOUND_KHR, "{why}")
        })?;
        handle::DISPATCH.get_or_init(super::dispatch::address);
        process::install_hooks();
        report::prepare();
        Platform::new(settings)
    });
    platform.as_ref().map_err(Clone::clone)
}

/// Where the specification leaves a null platform to the implementation, it means ours.
pub fn platform_or_default(handle: Handle<Platform>) -> Result<Arc<Platform>> {
    match handle.is_null() {
        true => platform().cloned(),
        false => handle.get(),
    }
}

#[apply(call)]
fn clGetPlatformIDs(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let wanted = !platforms.is_null() || !count.is_null();
    ensure!(wanted, CL_INVALID_VALUE, "platforms and num_platforms are both null");
    let platform = platform().inspect_err(|_| count.set(0))?;
    platforms.set_list(room, count, &[Handle::of(platform)])
}

#[apply(call)]
fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> Result<()> {
    clGetPlatformIDs(room, platforms, count)
}

#[apply(query)]
fn clGetPlatformInfo(platform: Handle<Platform>, name: cl_platform_info) -> Result<Info> {
    let platform = platform_or_default(platform)?;
    // The platform must list what all its devices have.
    let extensions = platform.device.limits.features.extensions();
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(profile()),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text("cacl"),
        CL_PLATFORM_EXTENSIONS => {
            Info::text(Vec::from_iter(extensions.map(|it| it.name)).join(" "))
        }
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::list(extensions.map(name_and_version)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("CACL"),
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(silent)]
fn clGetExtensionFunctionAddress(name: In<c_char>) -> Result<*mut c_void> {
    use super::{kernel_info, launch, program, queue};
    let name = name.text().unwrap_or_default();
    let is_on = |extension: &Extension| {
        extension.offered == Offered::Always
            || platform().is_ok_and(|it| it.device.has(extension.name))
    };
    let is_offered = EXTENSIONS.iter().any(|it| it.entry_points.contains(&&*name) && is_on(it));
    Ok(match &*name {
        _ if !is_offered => std::ptr::null_mut(),
        "clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR::slot as _,
        "clGetPlatformInfo" => clGetPlatformInfo::slot as _,
        "clCreateCommandQueueWithPropertiesKHR" => {
            queue::clCreateCommandQueueWithProperties::slot as _
        }
        "clCreateProgramWithILKHR" => program::clCreateProgramWithIL::slot as _,
        "clGetKernelSubGroupInfoKHR" => kernel_info::clGetKernelSubGroupInfo::slot as _,
        "clGetKernelSuggestedLocalWorkSizeKHR" => {
            launch::clGetKernelSuggestedLocalWorkSizeKHR::slot as _
        }
        name => super::extensions::address(name),
    })
}

#[apply(silent)]
fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: In<c_char>,
) -> Result<*mut c_void> {
    platform.get()?;
    clGetExtensionFunctionAddress(name)
}

/// The compiler is another process, so nothing is ever loaded.
#[apply(call)]
fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> Result<()> {
    platform.get().map(drop)
}

#[apply(call)]
fn clUnloadCompiler() -> Result<()> {
    Ok(())
}
