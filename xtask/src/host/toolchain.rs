//! The host compilers and their flags, from the environment and CMake's variables. Finding them
//! starts no process, which a build with nothing to do could not afford.

use super::default_tools::default_tool;
use super::{Platform, Profile, find_program, variable};
use crate::cli::Shared;
use crate::error::{Error, Result};
use crate::manifest::{Defines, misplaced_flag};
use crate::text::{self, words};
use crate::{build, files, plan};
use camino::{Utf8Path, Utf8PathBuf};
use std::{fs, process::Command, sync::OnceLock};

/// Variables that change what compilers write without showing on their command lines.
const INFLUENCES: [&str; 13] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_RUN_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "SOURCE_DATE_EPOCH",
    "CCC_OVERRIDE_OPTIONS",
    "SDKROOT",
    "MACOSX_DEPLOYMENT_TARGET",
    "INCLUDE",
    "LIB",
];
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
    fn new(mut words: Vec<String>) -> Result<Self> {
        anchor(&mut words)?;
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
    pub environment: u64,
    /// What `--cl-options` adds to every kernel's build options.
    pub kernel_options: Vec<String>,
    family: OnceLock<&'static str>,
}

/// Splits a command as a shell would, or at the semicolons of a CMake list.
pub fn split_words(name: &str, value: &str) -> Result<Vec<String>> {
    if Utf8Path::new(value).is_file() {
        return Ok(words![value]);
    }
    if value.contains(';') && !value.contains(['"', '\'']) {
        return Ok(value.split(';').filter(|word| !word.is_empty()).map(Into::into).collect());
    }
    shlex::split(value)
        .ok_or_else(|| Error::usage(format_args!("{name} has an unclosed quote: {value}")))
}

/// Commands run in other directories, so a relative path to a program must not stay relative.
fn anchor(words: &mut [String]) -> Result {
    if let Some(program) = words.first_mut().filter(|program| program.contains('/')) {
        *program = files::absolute(program.as_ref())?.into_string();
    }
    Ok(())
}

/// AddCA's name for `--cl-options`. The runtime reads it too.
pub const EXTRA_KERNEL_OPTIONS: &str = "CA_EXTRA_COMPILE_OPTS";

fn kernel_options(shared: &Shared, defines: &Defines) -> Result<Vec<String>> {
    let defined = || defines.get(EXTRA_KERNEL_OPTIONS).map(Into::into);
    let (name, text) = match &shared.cl_options {
        Some(text) => ("--cl-options", Some(text.clone())),
        None => (EXTRA_KERNEL_OPTIONS, defined().or_else(|| variable(EXTRA_KERNEL_OPTIONS))),
    };
    let mut words = split_words(name, &text.unwrap_or_default())?;
    cacl_clc::Options::from_words(&words, cacl_clc::Stage::Compile)
        .map_err(|cause| Error::usage(format_args!("{name}: {cause}")))?;
    // Kernels are compiled in other directories than this one.
    for index in 0..words.len() {
        let follows_flag = index > 0 && words[index - 1] == "-I";
        let (flag, path) =
            words[index].split_at_checked(if follows_flag { 0 } else { 2 }).unwrap_or_default();
        if follows_flag || flag == "-I" && !path.is_empty() {
            words[index] = format!("{flag}{}", files::absolute(path.into())?);
        }
    }
    Ok(words)
}

impl Toolchain {
    /// The variables that add `--cl-options` to the programs that are built at run time, on
    /// cacl's runtime and on PoCL.
    pub fn kernel_variables(&self) -> Vec<(&'static str, String)> {
        let escape = |word: &String| word.replace('"', "\\\"").replace(' ', "\\ ");
        let text = self.kernel_options.iter().map(escape).collect::<Vec<_>>().join(" ");
        let names = [EXTRA_KERNEL_OPTIONS, "POCL_EXTRA_BUILD_FLAGS"].into_iter();
        names.filter(|_| !text.is_empty()).map(|name| (name, text.clone())).collect()
    }

    pub fn new(shared: &Shared, defines: &Defines) -> Result<Self> {
        let platform = Platform::new(shared.target.as_deref().unwrap_or(Platform::HOST))?;
        let setting = |define: &str, names: &[&str]| -> Result<Vec<String>> {
            let given = defines.get(define).map(|value| (define, value.to_owned()));
            let given =
                given.or_else(|| names.iter().find_map(|name| Some((*name, variable(name)?))));
            let Some((name, value)) = given else {
                return Ok(Vec::new());
            };
            let words = split_words(name, &value)?;
            let misplaced = words.iter().find_map(|word| misplaced_flag(word));
            misplaced.map_or(Ok(words), |cause| Err(Error::usage(format_args!("{name}: {cause}"))))
        };
        let prefix = |flag: &Option<String>, name: &str| -> Result<Vec<String>> {
            let mut words = flag
                .as_ref()
                .map_or_else(|| setting(name, &[name]), |value| split_words(value, value))?;
            anchor(&mut words)?;
            Ok(words)
        };
        let tool = |define: &str, name: &str| {
            let words =
                setting(define, &[&format!("{name}_{}", platform.triple.replace('-', "_")), name])?;
            Tool::new(if words.is_empty() { default_tool(&platform, name) } else { words })
        };
        let compiler = |language: &str, name: &str, flags: &str| -> Result<Tool> {
            let mut compiler = tool(&format!("CMAKE_{language}_COMPILER"), name)?;
            compiler
                .words
                .extend(defines.get("CMAKE_SYSROOT").map(|root| format!("--sysroot={root}")));
            compiler.launcher =
                prefix(&shared.launcher, &format!("CMAKE_{language}_COMPILER_LAUNCHER"))?;
            compiler.flags = [
                setting("", &["CPPFLAGS"])?,
                setting(&format!("CMAKE_{language}_FLAGS"), &[flags])?,
            ]
            .concat();
            Ok(compiler)
        };
        Ok(Toolchain {
            profile: Profile::choose(shared.release, defines)?,
            c: compiler("C", "CC", "CFLAGS")?,
            cxx: compiler("CXX", "CXX", "CXXFLAGS")?,
            archiver: tool("CMAKE_AR", "AR")?,
            executable_flags: setting("CMAKE_EXE_LINKER_FLAGS", &["LDFLAGS"])?,
            shared_flags: setting("CMAKE_SHARED_LINKER_FLAGS", &["LDFLAGS"])?,
            emulator: prefix(&shared.emulator, "CMAKE_CROSSCOMPILING_EMULATOR")?,
            environment: text::hash(INFLUENCES.map(std::env::var_os)),
            kernel_options: kernel_options(shared, defines)?,
            family: OnceLock::new(),
            platform,
        })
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
            environment: 0,
            kernel_options: Vec::new(),
            family: OnceLock::new(),
            platform,
        })
    }

    fn family_memo(&self, build_dir: &Utf8Path) -> Utf8PathBuf {
        let stamps: Vec<_> =
            self.c.programs.iter().map(|program| build::Stamp::of(program).value).collect();
        build_dir
            .join(plan::PRIVATE_DIR)
            .join(format!("compiler-{:x}", text::hash((&self.c.words, stamps))))
    }

    /// `gcc`, `clang` or `msvc`. The compiler is asked only if a condition wants to know, and then
    /// once for each build directory.
    pub fn family(&self, build_dir: &Utf8Path) -> &'static str {
        if self.platform.is_msvc() {
            return "msvc";
        }
        self.family.get_or_init(|| {
            let answer = fs::read_to_string(self.family_memo(build_dir)).unwrap_or_else(|_| {
                let version = self.c.command().arg("--version").output();
                version.map_or_else(
                    |_| self.c.program().into(),
                    |output| String::from_utf8_lossy(&output.stdout).into_owned(),
                )
            });
            FAMILIES[usize::from(answer.contains("clang"))]
        })
    }

    pub fn remember_family(&self, build_dir: &Utf8Path) -> Result {
        let unsaved = self
            .family
            .get()
            .map(|family| (self.family_memo(build_dir), family))
            .filter(|(memo, _)| !memo.exists());
        unsaved.map_or(Ok(()), |(memo, family)| files::write(&memo, family))
    }
}
