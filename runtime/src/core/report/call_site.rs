//! The line of the host's code that called the runtime.
//!
//! A call only saves its return addresses. They are looked up in the debug information when a
//! finding needs them.

use super::REPORTS;
use crate::core::lock;
use cacl_protocol::{Note, Place};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Enough for the runtime's own frames, a loader and a wrapper, and then some of the host's.
const MAX_FRAMES: usize = 40;
const MAX_CALLERS: usize = 3;
const MAX_REMEMBERED: usize = 4096;

/// A path with one of these belongs to the system or to a wrapper of OpenCL.
const LIBRARY_PATHS: [&str; 14] = [
    "/usr/include/",
    "/usr/local/include/",
    "/usr/lib/",
    "/include/c++/",
    "/VC/Tools/MSVC/",
    "/boost/compute/",
    "/site-packages/",
    "/lib/rustlib/",
    "/registry/src/",
    "/CL/",
    "/opencl.hpp",
    "/cl2.hpp",
    "/cl.hpp",
    "/icd_dispatch",
];

/// The default is a call that was not recorded.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallSite(Option<Arc<[usize]>>);

impl CallSite {
    /// The call that this thread is in. Walking the stack takes microseconds, hence the condition.
    pub fn current_if(is_wanted: bool) -> CallSite {
        CallSite(is_wanted.then(return_addresses))
    }

    /// `None` if the host has no debug information, or its source is not on this machine.
    pub fn place(&self) -> Option<Place> {
        let addresses = self.0.as_ref()?;
        // The lock also keeps a `fork` away from the lock inside `backtrace`.
        let known = &mut lock(&REPORTS).call_sites;
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.entry(self.clone()).or_insert_with(|| resolve(addresses)).clone()
    }

    /// A note that points to the call, if its place is known.
    pub fn note(&self, message: &str) -> Option<Note> {
        Some(Note { place: Some(self.place()?), message: message.into(), work_item: None })
    }
}

fn return_addresses() -> Arc<[usize]> {
    let mut addresses = Vec::with_capacity(MAX_FRAMES);
    // SAFETY: the system's unwinder is thread-safe. The safe function would take a lock, which a
    // `fork` could leave held.
    unsafe {
        backtrace::trace_unsynchronized(|frame| {
            addresses.push(frame.ip().addr());
            addresses.len() < MAX_FRAMES
        });
    }
    addresses.into()
}

/// The functions at an address, which are several where some were inlined. One without debug
/// information is `None`.
fn functions_at(address: usize) -> Vec<Option<Place>> {
    let mut places = Vec::new();
    backtrace::resolve(address as _, |symbol| {
        places.push(symbol.filename().zip(symbol.lineno()).map(|(file, line)| Place {
            file: Some(file.components().collect::<PathBuf>().display().to_string()),
            line,
            column: symbol.colno().unwrap_or(0),
            function: symbol.name().map_or(String::new(), |name| format!("{name:#}")),
            ..Place::default()
        }));
    });
    if places.is_empty() { vec![None] } else { places }
}

/// The innermost frame in the user's own code, with the user's frames that called it.
fn resolve(addresses: &[usize]) -> Option<Place> {
    // The runtime's sources. Only a debug build has any, and its first frames are in this file.
    let mut own_sources: Option<PathBuf> = None;
    let frames = addresses.iter().flat_map(|&address| functions_at(address)).map(|frame| {
        let place = frame?;
        let file = Path::new(place.file.as_ref()?);
        if file.ends_with(file!()) {
            own_sources = file.ancestors().find(|it| it.ends_with("src")).map(Into::into);
        }
        let is_own = own_sources.as_ref().is_some_and(|own| file.starts_with(own));
        if is_own { None } else { in_users_file(place) }
    });
    let mut chain = frames.skip_while(Option::is_none).map_while(|frame| frame);
    let first = chain.next()?;
    Some(Place { callers: chain.take(MAX_CALLERS).collect(), ..first })
}

/// Adds the line's text. A file that is not here belongs to a library that was built elsewhere.
fn in_users_file(place: Place) -> Option<Place> {
    let is_library = |file: &str| {
        let with_slashes = file.replace(std::path::MAIN_SEPARATOR, "/");
        LIBRARY_PATHS.iter().any(|part| with_slashes.contains(part))
    };
    let file = place.file.as_ref().filter(|file| !is_library(file))?;
    let file = std::path::absolute(file).ok()?;
    let source = cacl_sources::read_text(&file)?;
    let text = cacl_sources::lines(&source).nth(place.line.checked_sub(1)? as usize);
    Some(Place { file: Some(file.display().to_string()), text: text.map(Into::into), ..place })
}
