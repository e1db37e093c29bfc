//! What a build for Windows takes from the Unix system that it is made on.

use super::{Os, Platform, Tool};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};

const HEADER_DIRS: [&str; 4] = [
    "/usr/local/include/CL",
    "/usr/include/CL",
    "/usr/local/opt/opencl-headers/include/CL",
    "/opt/homebrew/opt/opencl-headers/include/CL",
];

/// The libraries of MinGW-w64 that its C++ and threaded programs load.
const COMPILER_DLLS: [&str; 2] = ["libstdc++-6.dll", "libwinpthread-1.dll"];

#[derive(Default)]
pub struct Borrowed {
    /// The system's `CL` directory. Khronos's headers are the same for all targets, and systems
    /// have no package of them for MinGW-w64.
    pub headers: Option<Utf8PathBuf>,
    /// Where the compiler's own DLLs are, if programs are to be run.
    pub dll_dirs: Vec<Utf8PathBuf>,
}

impl Borrowed {
    pub fn find(platform: &Platform, compiler: &Tool, has_emulator: bool) -> Self {
        if platform.os != Os::Windows || cfg!(windows) {
            return Borrowed::default();
        }
        let directory_of = |name: &&str| {
            let output =
                compiler.command().arg(format!("-print-file-name={name}")).output().ok()?;
            // The compiler repeats a name that it does not find.
            let path = Utf8Path::new(str::from_utf8(&output.stdout).ok()?.trim());
            files::real(path.parent().filter(|_| path.is_absolute())?).ok()
        };
        let wanted = COMPILER_DLLS.iter().filter(|_| has_emulator && !platform.is_msvc());
        Borrowed {
            headers: HEADER_DIRS.map(Utf8PathBuf::from).into_iter().find(|it| it.is_dir()),
            dll_dirs: wanted.filter_map(directory_of).collect(),
        }
    }
}
