//! One device of a driver, with a context and a queue, and calls to that driver without a loader.

use crate::device::probe::{self, Answers, Handle, Object};
use crate::error::{Error, Result};
use crate::manifest::Version;
use cacl_protocol::recording::Access;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

/// Why a launch did not run.
#[derive(Clone)]
pub enum Problem {
    /// The device says that it cannot.
    Unsupported(String),
    /// The text continues "the driver".
    Failed(String),
}

pub type Called<T = ()> = Result<T, Problem>;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Problem::Failed(format!("could not be given its input: {}", error.message))
    }
}

/// The driver's function of this name, from its dispatch table.
macro_rules! function {
    ($api:expr, $name:ident) => {
        $api.functions.find(
            stringify!($name),
            std::mem::offset_of!(opencl_sys::cl_icd::cl_icd_dispatch, $name),
            |it| it.$name,
        )
    };
}

/// Calls a function that returns an error code.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        function!($api, $name).and_then(|function| {
            $crate::replay::player::api::check(stringify!($name), function($($argument),*))
        })
    };
}

/// Calls a function that makes an object, without its last argument, which takes the error code.
macro_rules! create {
    ($api:expr, $name:ident($($argument:expr),* $(,)?), $release:ident) => {
        function!($api, $name).and_then(|function| {
            let (release, mut code) = (function!($api, $release)?, CL_SUCCESS);
            let handle = function($($argument,)* &mut code);
            let object = $crate::replay::player::api::Owned { handle, release };
            $crate::replay::player::api::check(stringify!($name), code).map(|()| object)
        })
    };
}

/// An object of the driver's, which is released when this is dropped.
pub struct Owned {
    pub handle: Handle,
    pub release: unsafe extern "C" fn(Handle) -> cl_int,
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: `create!` pairs a handle with the function that releases its kind.
            unsafe { (self.release)(self.handle) };
        }
    }
}

pub struct Functions {
    platform: Handle,
    /// Present if the driver has `cl_khr_icd` 2.0, and so may leave its table empty.
    by_name: clIcdGetFunctionAddressForPlatformKHR_t,
}

impl Functions {
    /// The last argument only gives the function its type.
    ///
    /// # Safety
    /// An old driver's table is short, so the device's version of OpenCL must have the function.
    pub unsafe fn find<F: Copy>(
        &self,
        name: &str,
        offset: usize,
        _: fn(&cl_icd::cl_icd_dispatch) -> Option<F>,
    ) -> Called<F> {
        // SAFETY: every object starts with the table's address, the caller vouches for the slot, and
        // `F` is that slot's type.
        unsafe {
            let address = match self.by_name {
                Some(by_name) => by_name(self.platform, c_string(name).as_ptr()),
                None => self.platform.cast::<*const *mut c_void>().read().byte_add(offset).read(),
            };
            match address.is_null() {
                true => Err(Problem::Unsupported(format!("the driver has no {name}"))),
                false => Ok(std::mem::transmute_copy(&address)),
            }
        }
    }
}

pub struct Api {
    pub functions: Functions,
    pub device: Handle,
    pub context: Handle,
    pub queue: Handle,
    pub version: Version,
    /// The driver is cacl's runtime.
    pub is_cacl: bool,
    info: Object,
}

impl Api {
    pub fn open(library: &str, [platform_index, device_index]: [usize; 2]) -> Result<Api> {
        let platform = probe::load(library)?.1.into_iter().nth(platform_index);
        let platform = platform.ok_or_else(|| Error::failed("the driver has lost a platform"))?;
        let info = platform.devices.get(device_index).copied();
        let info = info.ok_or_else(|| Error::failed("the driver has lost a device"))?;
        let mut api = Api {
            functions: Functions { platform: platform.info.0, by_name: platform.by_name },
            device: info.0,
            context: null_mut(),
            queue: null_mut(),
            version: info.version(),
            is_cacl: platform.info.text(CL_PLATFORM_NAME) == "cacl",
            info,
        };
        api.connect().map_err(|(Problem::Unsupported(why) | Problem::Failed(why))| {
            Error::failed(format_args!("the driver {why}"))
        })?;
        Ok(api)
    }

    fn connect(&mut self) -> Called {
        let properties = [CL_CONTEXT_PLATFORM, self.functions.platform as cl_context_properties, 0];
        let keep = |object: Owned| std::mem::ManuallyDrop::new(object).handle;
        // SAFETY: these are OpenCL 1.0's functions, the list ends with 0, and the device is the driver's.
        unsafe {
            self.context = keep(create!(
                self,
                clCreateContext(properties.as_ptr(), 1, &self.device, None, null_mut()),
                clReleaseContext
            )?);
            self.queue = keep(create!(
                self,
                clCreateCommandQueue(self.context, self.device, 0),
                clReleaseCommandQueue
            )?);
        }
        Ok(())
    }

    pub fn has_version(&self, major: u8, minor: u8) -> bool {
        self.version >= Version(major, minor)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.info.text(CL_DEVICE_EXTENSIONS).split_whitespace().any(|known| known == name)
    }

    pub fn has_svm(&self) -> bool {
        self.has_version(2, 0) && self.info.number(CL_DEVICE_SVM_CAPABILITIES) != 0
    }

    pub fn has_global_variables(&self) -> bool {
        self.info.number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != 0
    }

    pub fn has_images(&self) -> bool {
        self.info.number(CL_DEVICE_IMAGE_SUPPORT) != 0
    }

    pub fn has_compiler(&self) -> bool {
        self.info.number(CL_DEVICE_COMPILER_AVAILABLE) != 0
    }

    /// `clCreateProgramWithIL`, or its form in `cl_khr_il_program`.
    pub fn spirv_reader(&self) -> clCreateProgramWithIL_t {
        self.info.text(CL_DEVICE_IL_VERSION).contains("SPIR-V").then_some(())?;
        // SAFETY: the version has the function, and the extension's has the same type.
        unsafe {
            if self.has_version(2, 1) {
                return function!(self, clCreateProgramWithIL).ok();
            }
            let lookup = function!(self, clGetExtensionFunctionAddressForPlatform).ok()?;
            let address = lookup(self.functions.platform, c"clCreateProgramWithILKHR".as_ptr());
            std::mem::transmute::<*mut c_void, clCreateProgramWithIL_t>(address)
        }
    }

    pub fn build_log(&self, program: Handle) -> String {
        let (mut size, query) = (0, CL_PROGRAM_BUILD_LOG);
        // SAFETY: the handles are the driver's, and the buffer has the size passed.
        unsafe {
            call!(
                self,
                clGetProgramBuildInfo(program, self.device, query, 0, null_mut(), &mut size)
            )
            .ok();
            let mut log = vec![0u8; size + 1];
            let start = log.as_mut_ptr().cast();
            call!(
                self,
                clGetProgramBuildInfo(program, self.device, query, size, start, null_mut())
            )
            .ok();
            CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into()
        }
    }

    /// Runs a kernel to its end. `offset` and `local` have as many items as `global`.
    pub fn run(
        &self,
        kernel: Handle,
        offset: &[usize],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Called {
        assert!(offset.len() == global.len() && local.is_none_or(|it| it.len() == global.len()));
        // OpenCL 1.0 takes no offset.
        let offset = if offset.iter().all(|it| *it == 0) { null() } else { offset.as_ptr() };
        let (count, local) = (global.len() as cl_uint, local.map_or(null(), <[_]>::as_ptr));
        // SAFETY: each array has `count` items, and the event is released once.
        unsafe {
            let mut event = Owned { handle: null_mut(), release: function!(self, clReleaseEvent)? };
            let (queue, global, made) = (self.queue, global.as_ptr(), &mut event.handle);
            call!(
                self,
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    count,
                    offset,
                    global,
                    local,
                    0,
                    null(),
                    made
                )
            )?;
            call!(self, clWaitForEvents(1, &event.handle))
        }
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        // SAFETY: these are OpenCL 1.0's functions, and `connect` kept one reference to each object.
        unsafe {
            let queue = function!(self, clReleaseCommandQueue).map(|it| (self.queue, it));
            let context = function!(self, clReleaseContext).map(|it| (self.context, it));
            for (handle, release) in queue.into_iter().chain(context) {
                drop(Owned { handle, release });
            }
        }
    }
}

pub fn flags(access: Access) -> cl_mem_flags {
    match access {
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
        Access::ReadWrite => CL_MEM_READ_WRITE,
    }
}

/// Without any NUL that the text has.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

pub fn check(function: &str, code: cl_int) -> Called {
    macro_rules! name_among {
        ($($known:ident)*) => {
            match code {
                $($known => stringify!($known).into(),)*
                _ => format!("error {code}"),
            }
        };
    }
    let name: String = name_among!(
        CL_COMPILER_NOT_AVAILABLE CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES
        CL_OUT_OF_HOST_MEMORY CL_BUILD_PROGRAM_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_COMPILE_PROGRAM_FAILURE
        CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE CL_INVALID_VALUE CL_INVALID_COMMAND_QUEUE
        CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE
        CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE
        CL_INVALID_KERNEL_NAME CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE
        CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE
        CL_INVALID_GLOBAL_OFFSET CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE
        CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS
        CL_INVALID_LINKER_OPTIONS CL_INVALID_SPEC_ID
    );
    match code {
        CL_SUCCESS => Ok(()),
        CL_IMAGE_FORMAT_NOT_SUPPORTED => {
            Err(Problem::Unsupported("the device lacks an image's format".into()))
        }
        _ => Err(Problem::Failed(format!("returned {name} from {function}"))),
    }
}
