//! The drivers that the registry names.

use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, ERROR_SUCCESS};
use windows_sys::Win32::System::Registry::{
    HKEY_LOCAL_MACHINE, KEY_READ, REG_DWORD, RegCloseKey, RegEnumValueW, RegOpenKeyExW,
};

/// The longest name that a value can have, with its NUL.
const MAX_NAME: usize = 16_384;

/// The libraries under Khronos's key. As for the loader, one counts if its value is the number 0.
pub fn registered_drivers() -> Vec<String> {
    let (path, mut key) = (windows_sys::w!(r"SOFTWARE\Khronos\OpenCL\Vendors"), null_mut());
    // SAFETY: the path ends in NUL, and the call writes only `key`.
    if unsafe { RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, KEY_READ, &mut key) } != ERROR_SUCCESS {
        return Vec::new();
    }
    let (mut found, mut name) = (Vec::new(), vec![0; MAX_NAME]);
    for index in 0.. {
        let (mut length, mut kind, mut value, mut size) = (MAX_NAME as u32, 0, 0u32, 4);
        let (text, data) = (name.as_mut_ptr(), (&raw mut value).cast());
        // SAFETY: the key is open, and the call writes at most `length` characters and `size` bytes.
        match unsafe {
            RegEnumValueW(key, index, text, &mut length, null(), &mut kind, data, &mut size)
        } {
            ERROR_SUCCESS if kind == REG_DWORD && value == 0 => {
                found.push(String::from_utf16_lossy(&name[..length as usize]))
            }
            ERROR_SUCCESS | ERROR_MORE_DATA => {}
            _ => break,
        }
    }
    // SAFETY: the key is open, and is not used again.
    unsafe { RegCloseKey(key) };
    found
}
