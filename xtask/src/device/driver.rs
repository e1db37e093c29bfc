//! A driver's library, and asking a child process about it.

use super::Device;
use super::installed::{self, Entry};
use crate::error::{Cannot, Error, Result};
use crate::files;
use crate::host::{Environment, loader, process};
use camino::{Utf8Path, Utf8PathBuf};
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
/// The first bytes of an ELF file, a 64-bit Mach-O file and a universal one.
const LIBRARY_MAGIC: [&[u8; 4]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

#[derive(Clone)]
pub struct Driver {
    /// An absolute path, or a name for the dynamic linker to look up.
    pub library: Utf8PathBuf,
    /// The file that named it.
    pub origin: Utf8PathBuf,
}

impl Driver {
    pub fn at(library: &Utf8Path) -> Self {
        Driver { library: library.into(), origin: library.into() }
    }

    /// From an `.icd` file or a library. It forgives what loaders do not, such as CRLF, since
    /// they get a clean copy.
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let path = files::absolute(path)?;
        let mut start = [0; 4];
        let opened = std::fs::File::open(&path).and_then(|mut file| file.read(&mut start));
        opened.map_err(|cause| {
            Error::usage(format_args!("cannot read the driver {path}: {cause}"))
        })?;
        if LIBRARY_MAGIC.contains(&&start)
            || start.starts_with(b"MZ") && path.extension() != Some("icd")
        {
            return Ok(Driver::at(&path));
        }
        let text = files::read_text(&path)?;
        let library =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.contains('\0'));
        let library =
            library.ok_or_else(|| Error::usage(format_args!("{path} names no library")))?;
        let library = if files::has_separator(library) {
            files::join(files::parent(&path), library)
        } else {
            library.into()
        };
        Ok(Driver { library, origin: path })
    }

    /// Whether this is the library at `path`, under any of its names. The file need not exist.
    pub fn is(&self, path: &Utf8Path) -> bool {
        let real = self.library.canonicalize().ok().filter(|_| self.library.is_absolute());
        self.library == path || real.is_some() && real == path.canonicalize().ok()
    }

    pub fn of(entry: &Entry) -> Result<Self> {
        match entry {
            Entry::IcdFile(path) => Driver::read(path),
            Entry::Library(path) if files::has_separator(path.as_str()) => {
                Ok(Driver::at(&files::absolute(path)?))
            }
            Entry::Library(name) => Ok(Driver::at(name)),
        }
    }

    /// Visits the driver that `--icd` names, or each one of a vendors directory. There, as for a
    /// loader, one that does not work is passed over while another does.
    pub fn each_in(path: &Utf8Path, mut visit: impl FnMut(Driver) -> Result) -> Result {
        if !path.is_dir() {
            return visit(Driver::read(path)?);
        }
        let files = installed::icd_files_in(path);
        let errors = files.iter().filter_map(|file| Driver::read(file).and_then(&mut visit).err());
        let broken = errors.map(|error| eprintln!("warning: {}", error.message)).count();
        match broken < files.len() {
            true => Ok(()),
            false => {
                Err(Error::usage(format_args!("--icd {path}: it has no .icd file that works")))
            }
        }
    }

    /// Why the machine's loader cannot use this driver, whose devices these are.
    pub fn loader_problem(&self, devices: &[Device]) -> Option<String> {
        let is_too_old =
            |path: Utf8PathBuf| !loader::mentions(&path, "clIcdSetPlatformDispatchDataKHR");
        let is_unusable = devices.iter().any(|device| device.needs_icd2_loader)
            && loader::real_loaders().next().is_some_and(is_too_old);
        is_unusable.then(|| {
            format!(
                "{} needs a loader with cl_khr_icd 2.0, and the one in use is older",
                self.library
            )
        })
    }

    /// Loads it in a child process, which builds `modules` or else lists the devices.
    pub fn probe(&self, environment: &Environment, modules: &[Utf8PathBuf]) -> Result<Vec<Device>> {
        let mut command = Command::new(files::current_exe()?);
        command.args(["probe", "--", crate::host::loadable(&self.library).as_str()]).args(modules);
        // The driver may print too.
        let parse = |answer: &str| answer.lines().find_map(|line| serde_json::from_str(line).ok());
        self.ask(command, environment, parse)
    }

    /// Runs a command that loads this driver, and parses what it prints.
    pub(super) fn ask<T>(
        &self,
        mut command: Command,
        environment: &Environment,
        parse: fn(&str) -> Option<T>,
    ) -> Result<T> {
        let capture = || tempfile::NamedTempFile::new().cannot("create", "a temporary file");
        let (answer, noise) = (capture()?, capture()?);
        let reopen =
            |file: &tempfile::NamedTempFile| file.reopen().cannot("open", "a temporary file");
        environment.apply(&mut command);
        command.stdin(Stdio::null()).stdout(reopen(&answer)?).stderr(reopen(&noise)?);
        let ending = process::run(command, Some(PROBE_TIMEOUT), false, || {});
        let [answer, noise] = [answer, noise].map(files::read_output);
        parse(&answer).ok_or_else(|| {
            let cause = noise
                .lines()
                .rev()
                .find_map(|line| line.strip_prefix("error: "))
                .map_or_else(|| format!("its probe {ending}"), Into::into);
            Error::failed(format_args!("the driver {} does not work: {cause}", self.library))
        })
    }
}
