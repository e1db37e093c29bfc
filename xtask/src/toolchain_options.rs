//! Chooses the toolchain from the command line, CMake's variables and the environment. Except for
//! Wine this starts no process, so that a build with nothing to do stays quick.

use crate::cli::{DebugInfo, Shared};
use crate::error::{Error, Result};
use crate::host::{
    Borrowed, EXTRA_KERNEL_OPTIONS, Platform, Profile, Tool, Toolchain, default_tool,
    make_program_absolute, split_words, variable,
};
use crate::manifest::{Defines, misplaced_flag};
use crate::{files, text};
use std::sync::OnceLock;

/// Variables that change what compilers write without showing on their command lines.
const INFLUENCES: [&str; 17] = [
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
    "CL",
    "_CL_",
    "LINK",
    "_LINK_",
];

pub fn read(shared: &Shared, defines: &Defines) -> Result<Toolchain> {
    let platform = Platform::new(shared.target.as_deref().unwrap_or(Platform::HOST))?;
    let setting = |define: &str, names: &[&str]| -> Result<Vec<String>> {
        let given = defines.get(define).map(|value| (define, value.to_owned()));
        let given = given.or_else(|| names.iter().find_map(|name| Some((*name, variable(name)?))));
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
        make_program_absolute(&mut words)?;
        Ok(words)
    };
    let tool = |define: &str, name: &str| {
        let words =
            setting(define, &[&format!("{name}_{}", platform.triple.replace('-', "_")), name])?;
        Tool::new(if words.is_empty() { default_tool(&platform, name) } else { words })
    };
    let compiler = |language: &str, name: &str, flags: &str| -> Result<Tool> {
        let mut compiler = tool(&format!("CMAKE_{language}_COMPILER"), name)?;
        compiler.words.extend(defines.get("CMAKE_SYSROOT").map(|root| format!("--sysroot={root}")));
        compiler.launcher =
            prefix(&shared.launcher, &format!("CMAKE_{language}_COMPILER_LAUNCHER"))?;
        compiler.flags =
            [setting("", &["CPPFLAGS"])?, setting(&format!("CMAKE_{language}_FLAGS"), &[flags])?]
                .concat();
        Ok(compiler)
    };
    let c = compiler("C", "CC", "CFLAGS")?;
    let emulator = prefix(&shared.emulator, "CMAKE_CROSSCOMPILING_EMULATOR")?;
    Ok(Toolchain {
        profile: profile(shared.release, defines)?,
        borrowed: Borrowed::find(&platform, &c, !emulator.is_empty()),
        c,
        cxx: compiler("CXX", "CXX", "CXXFLAGS")?,
        archiver: tool("CMAKE_AR", "AR")?,
        executable_flags: setting("CMAKE_EXE_LINKER_FLAGS", &["LDFLAGS"])?,
        shared_flags: setting("CMAKE_SHARED_LINKER_FLAGS", &["LDFLAGS"])?,
        emulator,
        environment: text::hash(INFLUENCES.map(std::env::var_os)),
        kernel_options: kernel_options(shared, defines)?,
        describes_modules: shared.debug_info == DebugInfo::InModules,
        family: OnceLock::new(),
        platform,
    })
}

fn profile(release: bool, defines: &Defines) -> Result<Profile> {
    match defines.get("CMAKE_BUILD_TYPE").unwrap_or_default().to_lowercase().as_str() {
        _ if release => Ok(Profile::Release),
        "" | "debug" => Ok(Profile::Debug),
        "release" => Ok(Profile::Release),
        "releaseassert" => Ok(Profile::ReleaseAssert),
        "relwithdebinfo" => Ok(Profile::RelWithDebInfo),
        "minsizerel" => Ok(Profile::MinSizeRel),
        other => Err(Error::usage(format_args!("unknown CMAKE_BUILD_TYPE `{other}`")).help(
            text::suggest_or_list(
                other,
                &["Debug", "Release", "ReleaseAssert", "RelWithDebInfo", "MinSizeRel"],
            ),
        )),
    }
}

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
    words.extend((shared.debug_info == DebugInfo::Everywhere).then(|| "-g".into()));
    Ok(words)
}
