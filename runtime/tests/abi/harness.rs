//! Loads `libCL` as an ICD loader does, and makes the calls that most tests need.
//!
//! ```ignore
//! let cl = Session::new();
//! let out = cl.buffer(&[0; 4]);
//! cl.run(cl.kernel("kernel void k(global int *o) { o[get_global_id(0)] = 7; }", ""), &[&out], &[4]);
//! assert_eq!(cl.read::<i32>(out), [7; 4]);
//! ```

use cacl_protocol::{Finding, Place, Record};
use opencl_sys::cl_icd::cl_icd_dispatch;
pub use opencl_sys::*;
pub use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
pub use std::ptr::{null, null_mut};
use std::sync::{Mutex, OnceLock};

/// Makes a call through the dispatch table, and gives what it returns. For an extension's function,
/// write `ext NAME_fn(…)`, with the name of its type.
macro_rules! cl {
    (ext $type:ident($($arg:expr),* $(,)?)) => {{
        let address = $crate::harness::extension_function(stringify!($type).trim_end_matches("_fn"));
        // SAFETY: the type is the function's own, and the arguments are as below.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { std::mem::transmute::<*mut c_void, $type>(address).unwrap()($($arg),*) }
    }};
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let function = $crate::harness::table().$name.unwrap();
        // SAFETY: tests pass what the specification asks for, or what it says is refused.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { function($($arg),*) }
    }};
}

/// Makes a call that must succeed.
macro_rules! ok {
    ($($call:tt)+) => { assert_eq!(cl!($($call)+), CL_SUCCESS) };
}

/// Makes a call whose last parameter is `errcode_ret`, and gives a `Result`.
macro_rules! create {
    ($($name:ident)+($($arg:expr),* $(,)?)) => {{
        let mut code = 1;
        let object = cl!($($name)+($($arg,)* &mut code));
        if code == CL_SUCCESS { Ok(object) } else { Err(code) }
    }};
}

/// Makes a `clEnqueue*` call with no wait list and no event, and gives its status.
macro_rules! enqueue {
    ($($name:ident)+($($arg:expr),* $(,)?)) => { cl!($($name)+($($arg,)* 0, null(), null_mut())) };
}

/// Makes a `clGet*Info` call, and gives the answer as a vector of a type.
macro_rules! list {
    ($type:ty, $($name:ident)+($($arg:expr),*)) => {{
        let mut size = 0;
        ok!($($name)+($($arg,)* 0, null_mut(), &mut size));
        assert_eq!(size % size_of::<$type>(), 0);
        let mut values = vec![<$type>::default(); size / size_of::<$type>()];
        ok!($($name)+($($arg,)* size, values.as_mut_ptr().cast(), null_mut()));
        values
    }};
}

/// As `list`, for an answer that is exactly one value.
macro_rules! info {
    ($type:ty, $($call:tt)+) => { <[$type; 1]>::try_from(list!($type, $($call)+)).unwrap()[0] };
}

/// As `list`, for a string.
macro_rules! text {
    ($($call:tt)+) => {
        CString::from_vec_with_nul(list!(u8, $($call)+)).unwrap().into_string().unwrap()
    };
}

/// Cargo builds the library beside the tests.
pub fn library_path(extension: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libCL").with_extension(extension)
}

pub fn symbol(name: &CStr) -> *mut c_void {
    let path = CString::new(library_path("so").into_os_string().into_encoded_bytes()).unwrap();
    // SAFETY: both are C strings, and the library has no initialiser of its own.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        libc::dlsym(library, name.as_ptr())
    }
}

pub fn try_platform() -> Result<cl_platform_id, cl_int> {
    type GetPlatforms = extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    type GetAddress = extern "C" fn(*const c_char) -> Option<GetPlatforms>;
    // SAFETY: these are the signatures that `cl_khr_icd` gives the functions.
    let get_address: GetAddress =
        unsafe { std::mem::transmute(symbol(c"clGetExtensionFunctionAddress")) };
    let mut platform = null_mut();
    match get_address(c"clIcdGetPlatformIDsKHR".as_ptr()).unwrap()(1, &mut platform, null_mut()) {
        CL_SUCCESS => Ok(platform),
        code => Err(code),
    }
}

pub fn platform() -> cl_platform_id {
    static PLATFORM: OnceLock<usize> = OnceLock::new();
    *PLATFORM.get_or_init(|| {
        // SAFETY: the other threads that would read the environment from C are waiting for this.
        unsafe { std::env::set_var("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")) };
        try_platform().unwrap() as usize
    }) as _
}

pub fn table() -> &'static cl_icd_dispatch {
    // SAFETY: every handle starts with a pointer to the table.
    unsafe { *platform().cast() }
}

pub fn device() -> cl_device_id {
    let mut device = null_mut();
    ok!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()));
    device
}

/// Null if the platform does not offer it.
pub fn extension_function(name: &str) -> *mut c_void {
    let name = CString::new(name).unwrap();
    cl!(clGetExtensionFunctionAddressForPlatform(platform(), name.as_ptr()))
}

/// The status of a device query.
pub fn ask_device(name: cl_device_info) -> cl_int {
    cl!(clGetDeviceInfo(device(), name, 0, null_mut(), null_mut()))
}

pub fn has_extension(name: &str) -> bool {
    text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)).split(' ').any(|it| it == name)
}

/// Something that can be a kernel's argument: a number, an array, a handle, or [`Local`].
pub trait Argument {
    fn set(&self, kernel: cl_kernel, index: u32) -> cl_int;
}

/// So many bytes of local memory.
pub struct Local(pub usize);

impl<T: Copy> Argument for T {
    fn set(&self, kernel: cl_kernel, index: u32) -> cl_int {
        cl!(clSetKernelArg(kernel, index, size_of::<T>(), (&raw const *self).cast()))
    }
}

impl Argument for Local {
    fn set(&self, kernel: cl_kernel, index: u32) -> cl_int {
        cl!(clSetKernelArg(kernel, index, self.0, null()))
    }
}

/// A context with an in-order queue. Tests release only what they are about.
pub struct Session {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

impl Session {
    pub fn new() -> Session {
        Session::in_context(
            create!(clCreateContext(null(), 1, &device(), None, null_mut())).unwrap(),
        )
    }

    /// With what the context's callback has been told.
    pub fn listening() -> (Session, &'static Mutex<Vec<String>>) {
        unsafe extern "C" fn hear(
            text: *const c_char,
            _: *const c_void,
            _: usize,
            heard: *mut c_void,
        ) {
            // SAFETY: the runtime passes a C string, and the list that is leaked below.
            let (text, heard) =
                unsafe { (CStr::from_ptr(text), &*heard.cast::<Mutex<Vec<String>>>()) };
            heard.lock().unwrap().push(text.to_str().unwrap().into());
        }
        let heard: &'static Mutex<_> = Box::leak(Box::default());
        let data = std::ptr::from_ref(heard).cast_mut().cast();
        let context = create!(clCreateContext(null(), 1, &device(), Some(hear), data));
        (Session::in_context(context.unwrap()), heard)
    }

    pub fn in_context(context: cl_context) -> Session {
        let device = list!(cl_device_id, clGetContextInfo(context, CL_CONTEXT_DEVICES))[0];
        let queue = create!(clCreateCommandQueue(context, device, 0)).unwrap();
        Session { device, context, queue }
    }

    pub fn allocate(&self, flags: cl_mem_flags, size: usize) -> Result<cl_mem, cl_int> {
        create!(clCreateBuffer(self.context, flags, size, null_mut()))
    }

    pub fn buffer<T: Copy>(&self, data: &[T]) -> cl_mem {
        let (size, host) = (size_of_val(data), data.as_ptr().cast_mut().cast());
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size, host)).unwrap()
    }

    pub fn read<T: Copy + Default>(&self, buffer: cl_mem) -> Vec<T> {
        let size = info!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE));
        let mut data = vec![T::default(); size / size_of::<T>()];
        let (size, host) = (size_of_val(&data[..]), data.as_mut_ptr().cast());
        assert_eq!(enqueue!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, size, host)), 0);
        data
    }

    pub fn map(
        &self,
        buffer: cl_mem,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
    ) -> Result<*mut c_void, cl_int> {
        create!(clEnqueueMapBuffer(
            self.queue,
            buffer,
            CL_TRUE,
            flags,
            offset,
            size,
            0,
            null(),
            null_mut()
        ))
    }

    pub fn source(&self, text: &str) -> cl_program {
        let (mut start, length) = (text.as_ptr().cast(), text.len());
        create!(clCreateProgramWithSource(self.context, 1, &mut start, &length)).unwrap()
    }

    pub fn il(&self, spirv: &[u8]) -> Result<cl_program, cl_int> {
        create!(clCreateProgramWithIL(self.context, spirv.as_ptr().cast(), spirv.len()))
    }

    pub fn build(&self, program: cl_program, options: &str) -> cl_int {
        let options = CString::new(options).unwrap();
        cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
    }

    pub fn log(&self, program: cl_program) -> String {
        text!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG))
    }

    /// Builds a program, and gives its kernel `k`.
    pub fn kernel_of(&self, program: cl_program, options: &str) -> cl_kernel {
        assert_eq!(self.build(program, options), CL_SUCCESS, "{}", self.log(program));
        create!(clCreateKernel(program, c"k".as_ptr())).unwrap()
    }

    /// Builds OpenCL C, and gives its kernel `k`.
    pub fn kernel(&self, source: &str, options: &str) -> cl_kernel {
        let program = self.source(source);
        let kernel = self.kernel_of(program, options);
        ok!(clReleaseProgram(program));
        kernel
    }

    /// Sets the first arguments, enqueues and finishes, and gives the enqueue's status. An empty
    /// `local` leaves the size to the runtime.
    pub fn launch(
        &self,
        kernel: cl_kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: &[usize],
    ) -> cl_int {
        for (index, argument) in (0..).zip(arguments) {
            assert_eq!(Argument::set(*argument, kernel, index), CL_SUCCESS, "argument {index}");
        }
        let local = if local.is_empty() { null() } else { local.as_ptr() };
        let dimensions = global.len() as u32;
        let status = enqueue!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            dimensions,
            null(),
            global.as_ptr(),
            local
        ));
        ok!(clFinish(self.queue));
        status
    }

    pub fn run(&self, kernel: cl_kernel, arguments: &[&dyn Argument], global: &[usize]) {
        assert_eq!(self.launch(kernel, arguments, global, &[]), CL_SUCCESS);
    }
}

/// Makes a call that must succeed, so that findings name this line. Otherwise they name the macro's.
pub fn here(call: impl FnOnce() -> cl_int) {
    assert_eq!(call(), CL_SUCCESS);
}

/// Whether a line with this text is among the calls that lead to a place in the host.
pub fn points_to(place: &Option<Place>, text: &str) -> bool {
    let mut lines = place.iter().flat_map(Place::chain).flat_map(|it| &it.text);
    lines.any(|line| line.contains(text))
}

/// Assembles SPIR-V from text.
pub fn assemble(text: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    cacl_clc::to_bytes(&cacl_clc::assemble(file.path()).unwrap())
}

/// What a process left behind.
pub struct Run {
    pub stdout: String,
    pub stderr: String,
    pub records: Vec<Record>,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let reports = tempfile::tempdir().unwrap();
        let output = command.env("CACL_REPORT_DIR", reports.path()).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        assert!(output.status.success(), "{}\n{stdout}\n{stderr}", output.status);
        let lines = report_files(reports.path(), "jsonl").concat();
        let records = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Run { stdout, stderr, records }
    }

    pub fn findings(&self) -> Vec<&Finding> {
        let findings = self.records.iter().filter_map(|record| match record {
            Record::Finding(finding) => Some(&**finding),
            Record::Coverage(_) => None,
        });
        findings.collect()
    }
}

pub fn report_files(dir: &Path, extension: &str) -> Vec<String> {
    let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    paths.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Runs `body` in a process of its own, since the runtime reads its environment once. That process
/// runs the calling test again and ends here, so a test does this once and first.
pub fn isolated(environment: &[(&str, &str)], body: impl FnOnce()) -> Run {
    const MARK: &str = "CACL_TEST_ISOLATED";
    if std::env::var_os(MARK).is_some() {
        body();
        println!("{MARK} ended");
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--nocapture",
        "--include-ignored",
    ]);
    let run = Run::of(command.env(MARK, "1").envs(environment.iter().copied()));
    assert!(run.stdout.contains(MARK), "{}", run.stdout);
    run
}

/// The setting that switches on Intel's sub-group functions.
pub const INTEL_SUB_GROUPS: (&str, &str) =
    ("CACL_DEVICE", r#"{"enable-extensions": ["cl_intel_subgroups"]}"#);

/// As `isolated`, on a device that lacks some extensions.
pub fn without(extensions: &[&str], body: impl FnOnce()) {
    isolated(&[("CACL_DEVICE", &format!(r#"{{"disable-extensions": {extensions:?}}}"#))], || {
        extensions.iter().for_each(|name| assert!(!has_extension(name), "{name}"));
        body();
    });
}
