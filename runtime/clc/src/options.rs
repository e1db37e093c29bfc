//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::{fmt, path::PathBuf};

/// Which call the options were given to. `clBuildProgram` takes those of `Compile`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compile,
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    Cl10,
    Cl11,
    #[default]
    Cl12,
    Cl20,
    Cpp10,
    Cl30,
    Cpp2021,
}

const STANDARDS: [(&str, Standard); 8] = [
    ("CL1.0", Standard::Cl10),
    ("CL1.1", Standard::Cl11),
    ("CL1.2", Standard::Cl12),
    ("CL2.0", Standard::Cl20),
    ("CLC++", Standard::Cpp10),
    ("CL3.0", Standard::Cl30),
    ("CLC++2021", Standard::Cpp2021),
    ("CLC++1.0", Standard::Cpp10),
];

impl Standard {
    pub fn name(self) -> &'static str {
        STANDARDS[self as usize].0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub standard: Standard,
    pub include_dirs: Vec<PathBuf>,
    pub kernel_arg_info: bool,
    pub create_library: bool,
    enable_link_options: bool,
    uniform_work_group_size: bool,
    /// Macros, and the flags for warnings, maths and debugging, in the order given.
    pub(crate) for_clang: Vec<String>,
}

/// Says which option is wrong and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidOption(pub String);

impl fmt::Display for InvalidOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InvalidOption {}

const FOR_BOTH_STAGES: [&str; 7] = [
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    // How specifications before 2.2 spelled it.
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];

/// Tuning for other vendors' compilers, which programs often pass whatever the device.
const VENDOR_PREFIXES: [&str; 9] = [
    "-cl-nv-",
    "-cl-intel-",
    "-cl-arm-",
    "-cl-qcom-",
    "-qcom-",
    "-ze-",
    "-fbin-",
    "-fno-bin-",
    "-save-temps",
];

impl Options {
    /// Reads options as an application passes them, in one string.
    pub fn parse(text: &str, stage: Stage) -> Result<Self, InvalidOption> {
        Self::from_words(&crate::words::split(text).map_err(InvalidOption)?, stage)
    }

    /// Reads options that are already split, so spaces and quotes in them are text.
    pub fn from_words(words: &[impl AsRef<str>], stage: Stage) -> Result<Self, InvalidOption> {
        let mut options = Options::default();
        let mut words = words.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            let taken = match stage {
                _ if word.contains('\0') => Err("an option holds a NUL character".into()),
                Stage::Compile => options.take_for_compile(word, &mut words),
                Stage::Link => options.take_for_link(word),
            };
            taken.map_err(InvalidOption)?;
        }
        if options.enable_link_options && !options.create_library {
            let why = "`-enable-link-options` needs `-create-library`";
            return Err(InvalidOption(why.into()));
        }
        Ok(options)
    }

    /// Whether the global size must be a multiple of the local size.
    pub fn uniform_work_groups(&self) -> bool {
        self.uniform_work_group_size || self.standard < Standard::Cl20
    }

    fn take_for_link(&mut self, word: &str) -> Result<(), String> {
        match word {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            _ if FOR_BOTH_STAGES.contains(&word) => self.take_flag(word)?,
            _ => return Err(format!("`{word}` is not a link option")),
        }
        Ok(())
    }

    fn take_for_compile<'a>(
        &mut self,
        word: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), String> {
        if let Some(name) = word.strip_prefix("-cl-std=") {
            self.standard = standard_named(name)?;
            return Ok(());
        }
        let Some((flag @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) else {
            return self.take_flag(word);
        };
        let value = match joined.trim_start() {
            "" => rest.next().unwrap_or_default(),
            joined => joined,
        };
        match flag {
            _ if value.is_empty() => return Err(format!("`{flag}` needs a value")),
            "-I" => self.include_dirs.push(value.into()),
            _ if value.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c)) => {
                self.for_clang.push(format!("{flag}{value}"));
            }
            _ => return Err(format!("`{flag}` needs a macro name, not `{value}`")),
        }
        Ok(())
    }

    fn take_flag(&mut self, word: &str) -> Result<(), String> {
        match word {
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-cl-single-precision-constant"
            | "-cl-mad-enable"
            | "-cl-no-signed-zeros"
            | "-cl-finite-math-only"
            | "-cl-unsafe-math-optimizations"
            | "-cl-fast-relaxed-math"
            | "-w" => self.for_clang.push(word.into()),
            _ if word.starts_with("-W") && !word.contains(',') => self.for_clang.push(word.into()),
            "-g" => self.for_clang.push("-debug-info-kind=standalone".into()),
            // Permissions that go unused.
            "-cl-denorms-are-zero" | "-cl-no-signed-zeroes" => {}
            "-cl-no-subgroup-ifp" | "-cl-strict-aliasing" => {}
            // What always holds.
            "-cl-fp32-correctly-rounded-divide-sqrt" => {}
            // clang never optimises, and the runtime's optimiser changes no result.
            "-cl-opt-disable" | "-O0" | "-O1" | "-O2" | "-O3" | "-O4" | "-O5" => {}
            _ if VENDOR_PREFIXES.iter().any(|start| word.starts_with(start)) => {}
            _ => return Err(format!("`{word}` is not an OpenCL compile option")),
        }
        Ok(())
    }
}

fn standard_named(name: &str) -> Result<Standard, String> {
    let known = STANDARDS.iter().find(|(n, _)| n.eq_ignore_ascii_case(name));
    known.map(|(_, standard)| *standard).ok_or_else(|| {
        let names = STANDARDS.map(|(name, _)| name).join(", ");
        format!("`-cl-std={name}` names no supported version; the versions are {names}")
    })
}
