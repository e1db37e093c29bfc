//! What macOS answers through `sysctl` and Mach, where Linux has `/proc` and calls of its own.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

/// 0 where the system gives none.
fn system_figure(name: &CStr) -> u64 {
    let (mut value, mut size) = (0u64, size_of::<u64>());
    // SAFETY: the call writes at most `size` bytes. A shorter number fills the low ones.
    unsafe { libc::sysctlbyname(name.as_ptr(), (&raw mut value).cast(), &mut size, null_mut(), 0) };
    value
}

/// Apple's own processors do not tell theirs.
pub fn clock_megahertz() -> u32 {
    (system_figure(c"hw.cpufrequency_max") / 1_000_000) as u32
}

pub fn cache_size() -> u64 {
    system_figure(c"hw.l3cachesize").max(system_figure(c"hw.l2cachesize"))
}

/// The command line, from the operating system: test frameworks take their flags out of `argv`.
pub fn arguments() -> Vec<String> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, std::process::id() as c_int];
    let mut size = system_figure(c"kern.argmax") as usize;
    let mut bytes = vec![0u8; size];
    // SAFETY: `name` has three parts, and the call writes at most `size` bytes.
    let status = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, null_mut(), 0)
    };
    bytes.truncate(if status == 0 { size } else { 0 });
    // After the count come the program's path, zeros as padding, the arguments and the environment.
    let Some((count, strings)) = bytes.split_first_chunk() else { return Vec::new() };
    let words = strings.split(|byte| *byte == 0).skip(1).skip_while(|word| word.is_empty());
    let words = words.take(c_int::from_ne_bytes(*count) as usize);
    words.map(|word| String::from_utf8_lossy(word).into()).collect()
}

/// Copies the bytes at an address. Returns false if they are unmapped.
pub fn try_read(address: usize, into: &mut [u8]) -> bool {
    let (to, size, mut count) = (into.as_mut_ptr() as u64, into.len() as u64, 0);
    // SAFETY: `into` is writable, and the system checks the other address.
    let status = unsafe {
        let task = mach2::traps::mach_task_self();
        mach2::vm::mach_vm_read_overwrite(task, address as u64, size, to, &mut count)
    };
    status == mach2::kern_return::KERN_SUCCESS && count == size
}

/// The first 63 bytes of the calling thread's name, which is all that the system keeps. `None` for
/// the main thread, and for one without a name.
pub fn thread_name() -> Option<String> {
    let mut name = [0u8; 64];
    // SAFETY: the call writes at most the length that it is given.
    let is_known = unsafe {
        libc::pthread_main_np() == 0
            && libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len())
                == 0
    };
    let name = CStr::from_bytes_until_nul(&name).ok().filter(|it| is_known && !it.is_empty())?;
    Some(name.to_string_lossy().into())
}
