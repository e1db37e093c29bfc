//! Scalars print as the host's C library prints them, and vectors as OpenCL C specifies.

use crate::inputs::float;
use cacl_builtins::lanes::Width;
use cacl_builtins::printf::{self, Argument};
use fastrand::Rng;
use std::ffi::{CString, c_char, c_int};

unsafe extern "C" {
    fn snprintf(out: *mut u8, size: usize, format: *const c_char, ...) -> c_int;
}

fn print(format: &str, components: &[u64], bytes: u8, is_float: bool) -> Option<String> {
    let mut string_at = |address| (address == 64).then(|| b"a %d string".to_vec());
    let mut out = b"kept".to_vec();
    let arguments = [Argument { components, bytes, is_float }];
    let is_valid = printf::format(format.as_bytes(), &arguments, &mut string_at, &mut out);
    let text = String::from_utf8(out).unwrap().strip_prefix("kept").unwrap().to_owned();
    assert!(is_valid || text.is_empty());
    is_valid.then_some(text)
}

#[test]
fn scalars_agree_with_the_c_library() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..50_000 {
        let conversion = char::from(rng.choice(*b"diouxXaAeEfFgG").unwrap());
        let is_float = !"diouxX".contains(conversion);
        let flags: String = "-+ #0".chars().filter(|_| rng.u8(..4) == 0).collect();
        let width = rng.choice(["", "", "1", "9", "30"]).unwrap();
        let precision = rng.choice(["", "", ".", ".1", ".3", ".12", ".40"]).unwrap();
        let length = if is_float { "" } else { rng.choice(["", "hh", "h", "l"]).unwrap() };
        let format = format!("<%{flags}{width}{precision}{length}{conversion}%%");
        let word = if is_float {
            float(&mut rng, Width::W64)
        } else {
            (rng.i64(..) >> rng.u32(..64)) as u64
        };

        let (mut text, c_format) = ([0; 512], CString::new(&*format).unwrap());
        let (out, size, c_format) = (text.as_mut_ptr(), text.len(), c_format.as_ptr());
        // SAFETY: the format takes one argument of the type passed, and `out` has `size` bytes.
        let count = unsafe {
            match length {
                _ if is_float => snprintf(out, size, c_format, f64::from_bits(word)),
                "l" => snprintf(out, size, c_format, word),
                _ => snprintf(out, size, c_format, word as c_int),
            }
        };
        let expected = str::from_utf8(&text[..count as usize]).unwrap();
        assert_eq!(print(&format, &[word], 8, is_float).unwrap(), expected, "{format} of {word:x}");
    }
}

#[test]
fn vectors_strings_and_pointers() {
    let floats = [1f32, 2.0, -3.5, 4.0].map(|x| x.to_bits().into());
    assert_eq!(print("%5.2v4hlf", &floats, 4, true).unwrap(), " 1.00, 2.00,-3.50, 4.00");
    assert_eq!(print("%v2hg", &[0x3c00, 0xb800], 2, true).unwrap(), "1,-0.5");
    assert_eq!(print("%#v3hhx", &[0xfa, 0, 0xfc], 1, false).unwrap(), "0xfa,0,0xfc");
    assert_eq!(print("%v2hd", &[0xffff, 7], 2, false).unwrap(), "-1,7");
    assert_eq!(print("%-6.4s|", &[64], 8, false).unwrap(), "a %d  |");
    assert_eq!(print("é%3c", &[0x141], 4, false).unwrap(), "é  A");
    assert_eq!(print("%p", &[0xabc], 8, false).unwrap(), "0xabc");
}

#[test]
fn a_bad_call_prints_nothing() {
    for format in [
        "x%",
        "%d%d",
        "%f",
        "%n",
        "%*d",
        "%v2hld",
        "%v5hld",
        "%s",
        "%99999999999999999999d",
        "%.999999999d",
    ] {
        assert_eq!(print(format, &[1], 4, false), None, "{format}");
    }
    assert_eq!(print("%.65000e", &[0], 8, true).unwrap().len(), 65_006);
}
