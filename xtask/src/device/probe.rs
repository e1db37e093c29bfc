//! The child process that loads a driver, as a loader would. A driver may crash or hang in it.

use super::Device;
use crate::error::{Error, Result};
use crate::files;
use crate::manifest::{ByteOrder, DeviceKind, QueueMode, Version};
use camino::Utf8PathBuf;
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

/// A platform or a device. Every object of a driver starts with a pointer to its dispatch table.
pub type Handle = *mut c_void;
/// `clGetPlatformInfo` or `clGetDeviceInfo`.
pub(super) type GetInfo =
    unsafe extern "C" fn(Handle, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

/// The first slots of `cl_icd_dispatch`. An old driver's table is shorter than the whole struct.
#[repr(C)]
#[derive(Clone, Copy)]
struct Dispatch {
    /// In place of `clGetPlatformIDs`, which no loader calls through the table.
    tag: usize,
    get_platform_info: clGetPlatformInfo_t,
    get_device_ids: clGetDeviceIDs_t,
    get_device_info: clGetDeviceInfo_t,
}

/// `CL_ICD2_TAG_KHR`: the driver has the loader-managed dispatch of `cl_khr_icd` 2.0. A 32-bit
/// system has its low half. `opencl-sys` lacks it.
const ICD2_TAG: usize = 0x4F50_454E_434C_3331_u64 as usize;

/// What one compute unit of a GPU is taken to do at once, as OpenCL has no query for it.
const GPU_LANES: u64 = 64;

/// A platform or a device, with the function that answers questions about it.
#[derive(Clone, Copy)]
pub struct Object(pub Handle, pub(super) GetInfo);

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').trim().into()
}

/// What a platform or a device says when it is queried.
pub trait Answers {
    /// Empty if the driver does not know the query.
    fn bytes(&self, query: u32) -> Vec<u8>;

    fn number(&self, query: u32) -> u64;

    fn text(&self, query: u32) -> String {
        text(&self.bytes(query))
    }

    /// Of a device.
    fn version(&self) -> Version {
        let text = self.text(CL_DEVICE_VERSION);
        text.split(' ').nth(1).and_then(|version| version.parse().ok()).unwrap_or_default()
    }
}

impl Answers for Object {
    fn bytes(&self, query: u32) -> Vec<u8> {
        let (Object(handle, get_info), mut size) = (*self, 0);
        // SAFETY: the driver gave both the handle and the function, and the buffer has the size passed.
        unsafe {
            let known = get_info(handle, query, 0, null_mut(), &mut size) == CL_SUCCESS;
            let mut bytes = vec![0u8; if known { size } else { 0 }];
            get_info(handle, query, bytes.len(), bytes.as_mut_ptr().cast(), null_mut());
            bytes
        }
    }

    fn number(&self, query: u32) -> u64 {
        let bytes = self.bytes(query);
        let narrow = || Some(u32::from_ne_bytes(*bytes.first_chunk()?).into());
        bytes.first_chunk().map(|wide| u64::from_ne_bytes(*wide)).or_else(narrow).unwrap_or(0)
    }
}

/// Asks for a count, then for that many handles.
pub(super) fn list(ask: impl Fn(u32, *mut Handle, *mut u32) -> i32) -> Vec<Handle> {
    let mut count = 0;
    let found = ask(0, null_mut(), &mut count) == CL_SUCCESS && count > 0;
    let mut handles = vec![null_mut(); count as usize];
    if found && ask(count, handles.as_mut_ptr(), null_mut()) == CL_SUCCESS {
        handles
    } else {
        Vec::new()
    }
}

pub(super) fn describe(
    platform: &str,
    platform_index: usize,
    device: &impl Answers,
    index: usize,
) -> Device {
    let kinds = [
        (CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
        (CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
        (CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
    ];
    let kind = kinds
        .iter()
        .find(|(bit, _)| device.number(CL_DEVICE_TYPE) & bit != 0)
        .map_or(DeviceKind::Custom, |(_, kind)| *kind);
    let modes = [
        (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, QueueMode::OutOfOrder),
        (CL_QUEUE_PROFILING_ENABLE, QueueMode::Profiling),
    ];
    let units = device.number(CL_DEVICE_MAX_COMPUTE_UNITS);
    let lanes = if kind == DeviceKind::Gpu {
        GPU_LANES
    } else {
        device.number(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT).max(1)
    };
    Device {
        name: device.text(CL_DEVICE_NAME),
        index,
        platform: platform.into(),
        platform_index,
        kind,
        version: device.version(),
        byte_order: if device.number(CL_DEVICE_ENDIAN_LITTLE) != 0 {
            ByteOrder::Little
        } else {
            ByteOrder::Big
        },
        queue: modes
            .iter()
            .filter(|(bit, _)| device.number(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) & bit != 0)
            .map(|(_, mode)| *mode)
            .collect(),
        compiler: device.number(CL_DEVICE_COMPILER_AVAILABLE) != 0,
        spirv: device.text(CL_DEVICE_IL_VERSION).contains("SPIR-V"),
        images: device.number(CL_DEVICE_IMAGE_SUPPORT) != 0,
        compute_units: units as u32,
        // Two operations for each fused multiply-add; the clock is in MHz.
        estimated_gflops: 2.0
            * units as f64
            * lanes as f64
            * device.number(CL_DEVICE_MAX_CLOCK_FREQUENCY) as f64
            / 1000.0,
        extensions: device.text(CL_DEVICE_EXTENSIONS).split_whitespace().map(Into::into).collect(),
        needs_icd2_loader: false,
    }
}

/// A function that the driver exports.
///
/// # Safety
/// `Option<F>` is the `_t` type that `opencl-sys` has for that name.
pub(super) unsafe fn exported<F: Copy>(library: &Library, name: &str) -> Option<F> {
    // SAFETY: the caller vouches for `F`, and the library is never unloaded.
    unsafe { library.get::<F>(name).ok().map(|function| *function) }
}

/// A function that the driver gives through `clGetExtensionFunctionAddress`.
///
/// # Safety
/// As for [`exported`].
unsafe fn extension_function<F: Copy>(library: &Library, name: &CStr) -> Option<F> {
    // SAFETY: the lookup has its own type, and the caller vouches for `F`.
    unsafe {
        let lookup: clGetExtensionFunctionAddress_t =
            exported(library, "clGetExtensionFunctionAddress");
        let address = lookup?(name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

pub(super) fn platforms(library: &Library) -> Result<Vec<Handle>> {
    // SAFETY: cl_khr_icd gives the function this type, and `list` passes room for what it asks.
    unsafe {
        let get_platforms: clIcdGetPlatformIDsKHR_t =
            extension_function(library, c"clIcdGetPlatformIDsKHR");
        let get_platforms = get_platforms.ok_or_else(|| Error::failed("it is not an ICD: clGetExtensionFunctionAddress does not give clIcdGetPlatformIDsKHR"))?;
        Ok(list(|room, handles, count| get_platforms(room, handles, count)))
    }
}

/// A driver with `cl_khr_icd` 2.0 hands out its functions by name, and may leave its table empty.
fn managed_dispatch(library: &Library, platform: Handle) -> Option<Dispatch> {
    // SAFETY: these are the types in the specification, and a null address is `None`.
    unsafe {
        let get: clIcdGetFunctionAddressForPlatformKHR_t =
            extension_function(library, c"clIcdGetFunctionAddressForPlatformKHR");
        let set_data: clIcdSetPlatformDispatchDataKHR_t =
            extension_function(library, c"clIcdSetPlatformDispatchDataKHR");
        let (get, set_data) = (get?, set_data?);
        let names =
            [c"clGetPlatformIDs", c"clGetPlatformInfo", c"clGetDeviceIDs", c"clGetDeviceInfo"];
        let addresses = names.map(|name| get(platform, name.as_ptr()));
        let dispatch = std::mem::transmute::<[*mut c_void; 4], Dispatch>(addresses);
        // The driver copies this pointer into each object that it makes.
        set_data(platform, Box::into_raw(Box::new(dispatch)).cast());
        Some(dispatch)
    }
}

pub struct Platform {
    pub info: Object,
    pub devices: Vec<Object>,
    /// Present if the driver has `cl_khr_icd` 2.0.
    pub by_name: clIcdGetFunctionAddressForPlatformKHR_t,
    has_empty_table: bool,
}

/// Loads a driver into this process for good.
pub(super) fn open(path: &str) -> Result<&'static Library> {
    // SAFETY: a driver's initialisers may do anything, which is why this is a process of its own.
    let library = unsafe { Library::new(path) };
    let library = library.map_err(|error| {
        Error::failed(
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string),
        )
    })?;
    // Its threads may still be running when this function returns.
    Ok(Box::leak(Box::new(library)))
}

/// The same, and lists its platforms.
pub fn load(path: &str) -> Result<(&'static Library, Vec<Platform>)> {
    let library = open(path)?;
    let platforms = platforms(library)?;
    if platforms.is_empty() {
        return Err(Error::failed("it loads, but offers no platform; its hardware may be absent"));
    }
    let mut loaded = Vec::new();
    for handle in platforms {
        // SAFETY: cl_khr_icd puts the table's address first in every object.
        let own =
            unsafe { handle.cast::<*const Dispatch>().as_ref().and_then(|table| table.as_ref()) };
        let own = *own.ok_or_else(|| Error::failed("its platform has no dispatch table"))?;
        let dispatch =
            if own.tag == ICD2_TAG { managed_dispatch(library, handle) } else { Some(own) };
        let functions = dispatch
            .and_then(|it| Some((it.get_platform_info?, it.get_device_ids?, it.get_device_info?)));
        let (get_platform_info, get_device_ids, get_device_info) = functions
            .ok_or_else(|| Error::failed("it does not give the functions that a loader needs"))?;
        let platform = Object(handle, get_platform_info);
        if !platform.text(CL_PLATFORM_EXTENSIONS).contains("cl_khr_icd") {
            return Err(Error::failed(
                "its platform does not advertise cl_khr_icd, so loaders pass it over",
            ));
        }
        // SAFETY: the handle is the driver's own, and `list` passes room for what it asks.
        let handles = list(|room, handles, count| unsafe {
            get_device_ids(handle, CL_DEVICE_TYPE_ALL, room, handles, count)
        });
        // SAFETY: this is the type in the specification.
        let by_name =
            unsafe { extension_function(library, c"clIcdGetFunctionAddressForPlatformKHR") };
        loaded.push(Platform {
            info: platform,
            devices: handles.into_iter().map(|device| Object(device, get_device_info)).collect(),
            by_name: by_name.filter(|_| own.tag == ICD2_TAG),
            has_empty_table: own.get_device_ids.is_none(),
        });
    }
    Ok((library, loaded))
}

/// Prints the driver's devices as one line of JSON, after building each of `modules`.
pub fn run(path: &str, modules: &[Utf8PathBuf]) -> Result {
    let ((library, platforms), mut devices) = (load(path)?, Vec::new());
    for (platform_index, platform) in platforms.iter().enumerate() {
        let name = platform.info.text(CL_PLATFORM_NAME);
        for (index, device) in platform.devices.iter().enumerate() {
            let described = describe(&name, platform_index, device, index);
            devices.push(Device { needs_icd2_loader: platform.has_empty_table, ..described });
            modules
                .iter()
                .try_for_each(|module| build(library, device.0, &files::read(module)?))?;
        }
    }
    println!("\n{}", serde_json::to_string(&devices).map_err(Error::failed)?);
    Ok(())
}

/// Makes cacl's runtime build a module, and so report each of its lines with a count of zero.
fn build(library: &Library, device: Handle, module: &[u8]) -> Result {
    // SAFETY: each function has its own type; each null is optional, and a null context or program
    // is an error that the runtime returns.
    unsafe {
        let create_context: clCreateContext_t = exported(library, "clCreateContext");
        let create_program: clCreateProgramWithIL_t = exported(library, "clCreateProgramWithIL");
        let build_program: clBuildProgram_t = exported(library, "clBuildProgram");
        let ((create_context, create_program), build_program) =
            create_context.zip(create_program).zip(build_program).ok_or_else(|| {
                Error::failed("it does not export the functions that build a program")
            })?;
        let context = create_context(null(), 1, &device, None, null_mut(), null_mut());
        let program = create_program(context, module.as_ptr().cast(), module.len(), null_mut());
        build_program(program, 0, null(), null(), None, null_mut());
    }
    Ok(())
}
