//! The C and C++ compilers, the archiver and their flags.

use super::default_tools::default_tool;
use super::{Borrowed, Os, Platform, Profile, find_program};
use crate::error::{Error, Result};
use crate::files;
use crate::stamp::Stamp;
use crate::text::{self, words};
use camino::{Utf8Path, Utf8PathBuf};
use std::{fs, process::Command, sync::OnceLock};

const FAMILIES: [&str; 2] = ["gcc", "clang"];

#[derive(Clone)]
pub struct Tool {
    /// Never empty.
    pub words: Vec<String>,
    /// The programs among the words: a step runs again when one of them changes.
    pub programs: Vec<Utf8PathBuf>,
    pub launcher: Vec<String>,
    pub flags: Vec<String>,
}

impl Tool {
    pub fn new(mut words: Vec<String>) -> Result<Self> {
        make_program_absolute(&mut words)?;
        let programs = words
            .iter()
            .filter(|word| !word.starts_with('-'))
            .filter_map(|word| find_program(word))
            .collect();
        Ok(Tool { words, programs, launcher: Vec::new(), flags: Vec::new() })
    }

    pub fn program(&self) -> &str {
        &self.words[0]
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        command.args(&self.words[1..]);
        command
    }
}

pub struct Toolchain {
    pub platform: Platform,
    pub profile: Profile,
    pub c: Tool,
    pub cxx: Tool,
    pub archiver: Tool,
    pub executable_flags: Vec<String>,
    pub shared_flags: Vec<String>,
    pub emulator: Vec<String>,
    /// What a build for Windows on another system takes from that system.
    pub borrowed: Borrowed,
    /// A hash of the environment variables that affect the compilers.
    pub environment: u64,
    /// What `--cl-options` adds to every kernel's build options.
    pub kernel_options: Vec<String>,
    /// `[[kernel]]` modules get `-g` too.
    pub describes_modules: bool,
    /// The answer of [`Toolchain::family`], once it is known.
    pub family: OnceLock<&'static str>,
}

/// Splits a command as a shell would, or at the semicolons of a CMake list.
pub fn split_words(name: &str, value: &str) -> Result<Vec<String>> {
    if Utf8Path::new(value).is_file() {
        return Ok(words![value]);
    }
    if value.contains(';') && !value.contains(['"', '\'']) {
        return Ok(value.split(';').filter(|word| !word.is_empty()).map(Into::into).collect());
    }
    // On Windows a backslash separates directories, and protects nothing but a quote.
    let literal = cfg!(windows).then(|| value.replace('\\', r"\\").replace(r#"\\""#, r#"\""#));
    shlex::split(literal.as_deref().unwrap_or(value))
        .ok_or_else(|| Error::usage(format_args!("{name} has an unclosed quote: {value}")))
}

/// Commands run in other directories, so a relative path to a program must not stay relative.
pub fn make_program_absolute(words: &mut [String]) -> Result {
    if let Some(program) = words.first_mut().filter(|program| files::has_separator(program)) {
        *program = files::absolute(program.as_ref())?.into_string();
    }
    Ok(())
}

/// AddCA's name for `--cl-options`. The runtime reads it too.
pub const EXTRA_KERNEL_OPTIONS: &str = "CA_EXTRA_COMPILE_OPTS";

impl Toolchain {
    /// The variables that add `--cl-options` to the programs that are built at run time, on
    /// cacl's runtime and on PoCL.
    pub fn kernel_variables(&self) -> Vec<(&'static str, String)> {
        // Drivers do not split options as a shell does, so `shlex` would quote them wrongly.
        let escape = |word: &String| word.replace('"', "\\\"").replace(' ', "\\ ");
        let text = self.kernel_options.iter().map(escape).collect::<Vec<_>>().join(" ");
        let names = [EXTRA_KERNEL_OPTIONS, "POCL_EXTRA_BUILD_FLAGS"].into_iter();
        names.filter(|_| !text.is_empty()).map(|name| (name, text.clone())).collect()
    }

    /// Whether the programs are for Windows, and this system is another.
    pub fn is_under_wine(&self) -> bool {
        self.platform.os == Os::Windows && !cfg!(windows)
    }

    /// Windows has no run paths. This is the variable by which its programs find the DLLs in `bin`,
    /// and those of their compiler.
    pub fn dll_path(&self, bin: &Utf8Path) -> Option<(String, String)> {
        (self.platform.os == Os::Windows).then(|| {
            let name = if self.is_under_wine() { "WINEPATH" } else { "PATH" };
            let own = [bin].into_iter().chain(self.borrowed.dll_dirs.iter().map(AsRef::as_ref));
            let all = own.map(ToString::to_string).chain(super::variable(name));
            (name.into(), Vec::from_iter(all).join(";"))
        })
    }

    /// The C compiler or, with MSVC, the linker that came with it. A plain `link` may be the one
    /// of Git's shell.
    pub fn linker_program(&self) -> String {
        let compiler = self.c.program();
        if !self.platform.is_msvc() {
            return compiler.into();
        }
        match (compiler.rsplit_once("clang-cl"), self.c.programs.last()) {
            (Some((before, after)), _) => format!("{before}lld-link{after}"),
            (None, Some(cl)) if cl.ends_with("cl.exe") => cl.with_file_name("link.exe").into(),
            _ => "link".into(),
        }
    }

    /// The machine's own tools, whatever the project is built with.
    pub fn native() -> Result<Self> {
        let platform = Platform::new(Platform::HOST)?;
        let tool = |name| Tool::new(default_tool(&platform, name));
        Ok(Toolchain {
            profile: Profile::Release,
            c: tool("CC")?,
            cxx: tool("CXX")?,
            archiver: tool("AR")?,
            executable_flags: Vec::new(),
            shared_flags: Vec::new(),
            emulator: Vec::new(),
            borrowed: Borrowed::default(),
            environment: 0,
            kernel_options: Vec::new(),
            describes_modules: false,
            family: OnceLock::new(),
            platform,
        })
    }

    fn family_memo(&self, memo_dir: &Utf8Path) -> Utf8PathBuf {
        let stamps: Vec<_> =
            self.c.programs.iter().map(|program| Stamp::of(program).value).collect();
        memo_dir.join(format!("compiler-{:x}", text::hash((&self.c.words, stamps))))
    }

    /// `gcc`, `clang` or `msvc`. The compiler is asked only if `memo_dir` does not have the
    /// answer, which [`Toolchain::remember_family`] saves there.
    pub fn family(&self, memo_dir: &Utf8Path) -> &'static str {
        if self.platform.is_msvc() {
            return "msvc";
        }
        self.family.get_or_init(|| {
            let answer = fs::read_to_string(self.family_memo(memo_dir)).unwrap_or_else(|_| {
                let version = self.c.command().arg("--version").output();
                version.map_or_else(
                    |_| self.c.program().into(),
                    |output| String::from_utf8_lossy(&output.stdout).into_owned(),
                )
            });
            FAMILIES[usize::from(answer.contains("clang"))]
        })
    }

    pub fn remember_family(&self, memo_dir: &Utf8Path) -> Result {
        let unsaved = self
            .family
            .get()
            .map(|family| (self.family_memo(memo_dir), family))
            .filter(|(memo, _)| !memo.exists());
        unsaved.map_or(Ok(()), |(memo, family)| files::write(&memo, family))
    }
}
