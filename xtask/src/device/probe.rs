//! The child process that loads a driver, as a loader would. A driver may crash or hang in it.

use super::Device;
use crate::error::{Error, Result};
use crate::files;
use crate::manifest::{ByteOrder, DeviceKind, QueueMode};
use camino::Utf8PathBuf;
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

/// Every object of a driver starts with a pointer to its dispatch table.
type Handle = *const *const Dispatch;
type GetInfo = unsafe extern "system" fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
type GetPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDevices = unsafe extern "system" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;

/// The first slots of `cl_icd_dispatch`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Dispatch {
    /// In place of `clGetPlatformIDs`, which no loader calls through the table.
    tag: usize,
    get_platform_info: Option<GetInfo>,
    get_device_ids: Option<GetDevices>,
    get_device_info: Option<GetInfo>,
}

/// `CL_ICD2_TAG_KHR`: the driver has the loader-managed dispatch of `cl_khr_icd` 2.0. A 32-bit
/// system has its low half.
const ICD2_TAG: usize = 0x4F50_454E_434C_3331_u64 as usize;

const PLATFORM_NAME: u32 = 0x0902;
const PLATFORM_EXTENSIONS: u32 = 0x0904;
const DEVICE_TYPE: u32 = 0x1000;
const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
const DEVICE_MAX_CLOCK_FREQUENCY: u32 = 0x100C;
const DEVICE_IMAGE_SUPPORT: u32 = 0x1016;
const DEVICE_ENDIAN_LITTLE: u32 = 0x1026;
const DEVICE_COMPILER_AVAILABLE: u32 = 0x1028;
const DEVICE_QUEUE_PROPERTIES: u32 = 0x102A;
const DEVICE_NAME: u32 = 0x102B;
const DEVICE_VERSION: u32 = 0x102F;
const DEVICE_EXTENSIONS: u32 = 0x1030;
const DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: u32 = 0x103A;
const DEVICE_IL_VERSION: u32 = 0x105B;
const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
/// What one compute unit of a GPU is taken to do at once, as OpenCL has no query for it.
const GPU_LANES: u64 = 64;

/// A platform or a device, with the function that answers questions about it.
#[derive(Clone, Copy)]
struct Object(Handle, GetInfo);

impl Object {
    /// Empty if the driver does not know the query.
    fn bytes(self, query: u32) -> Vec<u8> {
        let (Object(handle, get_info), mut size) = (self, 0);
        // SAFETY: the driver gave both the handle and the function, and the buffer has the size passed.
        unsafe {
            let known = get_info(handle, query, 0, null_mut(), &mut size) == 0;
            let mut bytes = vec![0u8; if known { size } else { 0 }];
            get_info(handle, query, bytes.len(), bytes.as_mut_ptr().cast(), null_mut());
            bytes
        }
    }

    fn text(self, query: u32) -> String {
        String::from_utf8_lossy(&self.bytes(query)).trim_end_matches('\0').trim().into()
    }

    fn number(self, query: u32) -> u64 {
        let bytes = self.bytes(query);
        let narrow = || Some(u32::from_ne_bytes(*bytes.first_chunk()?).into());
        bytes.first_chunk().map(|wide| u64::from_ne_bytes(*wide)).or_else(narrow).unwrap_or(0)
    }
}

/// Asks for a count, then for that many handles.
fn list(ask: impl Fn(u32, *mut Handle, *mut u32) -> i32) -> Vec<Handle> {
    let mut count = 0;
    let found = ask(0, null_mut(), &mut count) == 0 && count > 0;
    let mut handles = vec![null(); count as usize];
    if found && ask(count, handles.as_mut_ptr(), null_mut()) == 0 { handles } else { Vec::new() }
}

fn describe(platform: Object, platform_index: usize, device: Object, index: usize) -> Device {
    let kinds = [(4, DeviceKind::Gpu), (2, DeviceKind::Cpu), (8, DeviceKind::Accelerator)];
    let kind = kinds
        .iter()
        .find(|(bit, _)| device.number(DEVICE_TYPE) & bit != 0)
        .map_or(DeviceKind::Custom, |(_, kind)| *kind);
    let modes = [(1, QueueMode::OutOfOrder), (2, QueueMode::Profiling)];
    let units = device.number(DEVICE_MAX_COMPUTE_UNITS);
    let lanes = if kind == DeviceKind::Gpu {
        GPU_LANES
    } else {
        device.number(DEVICE_NATIVE_VECTOR_WIDTH_FLOAT).max(1)
    };
    Device {
        name: device.text(DEVICE_NAME),
        index,
        platform: platform.text(PLATFORM_NAME),
        platform_index,
        kind,
        version: device
            .text(DEVICE_VERSION)
            .split(' ')
            .nth(1)
            .and_then(|version| version.parse().ok())
            .unwrap_or_default(),
        byte_order: if device.number(DEVICE_ENDIAN_LITTLE) != 0 {
            ByteOrder::Little
        } else {
            ByteOrder::Big
        },
        queue: modes
            .iter()
            .filter(|(bit, _)| device.number(DEVICE_QUEUE_PROPERTIES) & bit != 0)
            .map(|(_, mode)| *mode)
            .collect(),
        compiler: device.number(DEVICE_COMPILER_AVAILABLE) != 0,
        spirv: device.text(DEVICE_IL_VERSION).contains("SPIR-V"),
        images: device.number(DEVICE_IMAGE_SUPPORT) != 0,
        compute_units: units as u32,
        // Two operations for each fused multiply-add; the clock is in MHz.
        estimated_gflops: 2.0
            * units as f64
            * lanes as f64
            * device.number(DEVICE_MAX_CLOCK_FREQUENCY) as f64
            / 1000.0,
        extensions: device.text(DEVICE_EXTENSIONS).split_whitespace().map(Into::into).collect(),
        needs_icd2_loader: false,
    }
}

/// # Safety
/// `F` is the pointer type of the function with that name.
unsafe fn extension_function<F: Copy>(library: &Library, name: &CStr) -> Option<F> {
    type Lookup = unsafe extern "system" fn(*const c_char) -> *const c_void;
    // SAFETY: cl_khr_icd gives the lookup this type, and the caller vouches for `F`.
    unsafe {
        let address = library.get::<Lookup>("clGetExtensionFunctionAddress").ok()?(name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

fn platforms(library: &Library) -> Result<Vec<Handle>> {
    // SAFETY: cl_khr_icd gives the function this type, and `list` passes room for what it asks.
    unsafe {
        let get_platforms = extension_function::<GetPlatforms>(library, c"clIcdGetPlatformIDsKHR");
        let get_platforms = get_platforms.ok_or_else(|| Error::failed("it is not an ICD: clGetExtensionFunctionAddress does not give clIcdGetPlatformIDsKHR"))?;
        Ok(list(|room, handles, count| get_platforms(room, handles, count)))
    }
}

/// A driver with `cl_khr_icd` 2.0 hands out its functions by name, and may leave its table empty.
fn managed_dispatch(library: &Library, platform: Handle) -> Option<Dispatch> {
    type GetAddress = unsafe extern "system" fn(Handle, *const c_char) -> *const c_void;
    type SetData = unsafe extern "system" fn(Handle, *const Dispatch) -> i32;
    // SAFETY: these are the types in the specification, and a null address is `None`.
    unsafe {
        let get: GetAddress =
            extension_function(library, c"clIcdGetFunctionAddressForPlatformKHR")?;
        let set_data: SetData = extension_function(library, c"clIcdSetPlatformDispatchDataKHR")?;
        let names =
            [c"clGetPlatformIDs", c"clGetPlatformInfo", c"clGetDeviceIDs", c"clGetDeviceInfo"];
        let addresses = names.map(|name| get(platform, name.as_ptr()));
        let dispatch = std::mem::transmute::<[*const c_void; 4], Dispatch>(addresses);
        // The driver copies this pointer into each object that it makes.
        set_data(platform, Box::leak(Box::new(dispatch)));
        Some(dispatch)
    }
}

/// Prints the driver's devices as one line of JSON, after building each of `modules`.
pub fn run(path: &str, modules: &[Utf8PathBuf]) -> Result {
    // SAFETY: a driver's initialisers may do anything, which is why this is a process of its own.
    let library = unsafe { Library::new(path) };
    let library = library.map_err(|error| {
        Error::failed(
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string),
        )
    })?;
    // Its threads may still be running when this function returns.
    let library = Box::leak(Box::new(library));
    let platforms = platforms(library)?;
    if platforms.is_empty() {
        return Err(Error::failed("it loads, but offers no platform; its hardware may be absent"));
    }
    let mut devices = Vec::new();
    for (platform_index, handle) in platforms.into_iter().enumerate() {
        // SAFETY: cl_khr_icd puts the table's address first in every object.
        let own = unsafe { handle.as_ref().and_then(|table| table.as_ref()) };
        let own = *own.ok_or_else(|| Error::failed("its platform has no dispatch table"))?;
        let dispatch =
            if own.tag == ICD2_TAG { managed_dispatch(library, handle) } else { Some(own) };
        let functions = dispatch
            .and_then(|it| Some((it.get_platform_info?, it.get_device_ids?, it.get_device_info?)));
        let (get_platform_info, get_device_ids, get_device_info) = functions
            .ok_or_else(|| Error::failed("it does not give the functions that a loader needs"))?;
        let platform = Object(handle, get_platform_info);
        if !platform.text(PLATFORM_EXTENSIONS).contains("cl_khr_icd") {
            return Err(Error::failed(
                "its platform does not advertise cl_khr_icd, so loaders pass it over",
            ));
        }
        // SAFETY: the handle is the driver's own, and `list` passes room for what it asks.
        let handles = list(|room, handles, count| unsafe {
            get_device_ids(handle, DEVICE_TYPE_ALL, room, handles, count)
        });
        for (index, device) in handles.into_iter().enumerate() {
            let described =
                describe(platform, platform_index, Object(device, get_device_info), index);
            devices.push(Device { needs_icd2_loader: own.get_device_ids.is_none(), ..described });
            modules.iter().try_for_each(|module| build(library, device, &files::read(module)?))?;
        }
    }
    println!("\n{}", serde_json::to_string(&devices).map_err(Error::failed)?);
    Ok(())
}

/// Makes cacl's runtime build a module, and so report each of its lines with a count of zero.
fn build(library: &Library, device: Handle, module: &[u8]) -> Result {
    type Unused = *const c_void;
    type CreateContext =
        unsafe extern "system" fn(Unused, u32, *const Handle, Unused, Unused, Unused) -> Handle;
    type CreateProgram = unsafe extern "system" fn(Handle, *const u8, usize, Unused) -> Handle;
    type BuildProgram =
        unsafe extern "system" fn(Handle, u32, Unused, Unused, Unused, Unused) -> i32;
    // SAFETY: these are the specification's signatures; each null is optional, and a null context
    // or program is an error that the runtime returns.
    unsafe {
        let context = library.get::<CreateContext>("clCreateContext").map_err(Error::failed)?(
            null(),
            1,
            &device,
            null(),
            null(),
            null(),
        );
        let program = library
            .get::<CreateProgram>("clCreateProgramWithIL")
            .map_err(Error::failed)?(
            context, module.as_ptr(), module.len(), null()
        );
        library.get::<BuildProgram>("clBuildProgram").map_err(Error::failed)?(
            program,
            0,
            null(),
            null(),
            null(),
            null(),
        );
    }
    Ok(())
}
