//! The flags of Microsoft's tools that are more than another spelling of GNU's.

use crate::host::Profile;
use crate::text::words;
use camino::Utf8Path;

/// MSVC has a mode for only some standards, so each of the others gets the next that it has. C89
/// is its default, and has no flag. `standard` is a year such as `11`, or a name such as `gnu++2a`.
pub fn standard_flag(standard: &str, is_cxx: bool) -> Option<String> {
    let year = standard.trim_start_matches(|c: char| !c.is_ascii_digit());
    let mode = match (is_cxx, year) {
        (false, "89" | "90") => return None,
        (false, "99" | "9x" | "11" | "1x") => "c11",
        (false, "17" | "18") => "c17",
        (false, "23" | "2x" | "2y") => "clatest",
        (true, "98" | "03" | "11" | "0x" | "14" | "1y") => "c++14",
        (true, "17" | "1z") => "c++17",
        (true, "20" | "2a") => "c++20",
        (true, "23" | "2b" | "26" | "2c") => "c++latest",
        _ => standard,
    };
    Some(format!("/std:{mode}"))
}

/// `/Z7` leaves debug information in the objects, which the linker drops without `/DEBUG`. That in
/// turn would ask for incremental linking, which is of no use as each output is removed first.
pub fn link_flags(profile: Profile) -> Vec<String> {
    match profile {
        Profile::Debug | Profile::RelWithDebInfo => words!["/DEBUG", "/INCREMENTAL:NO"],
        Profile::Release | Profile::ReleaseAssert | Profile::MinSizeRel => Vec::new(),
    }
}

/// clang-cl would take a Unix path such as `/work/a.c` for an option.
pub fn source_arguments(source: &Utf8Path) -> Vec<String> {
    if source.as_str().starts_with('/') { words!["--", source] } else { words![source] }
}
