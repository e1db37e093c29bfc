//! Options: the project's own and the built-in ones.

use super::defines::{Defines, is_true, on_or_off, spelled_boolean};
use super::reader::Value;
use super::{Name, check_file_name};
use crate::error::{Error, Result};
use crate::text;
use serde::Serialize;
use std::collections::BTreeMap;

/// Name, default and purpose. Those whose default is `ON` or `OFF` are switches.
const BUILT_IN: [(&str, &str, &str); 10] = [
    ("CA_CL_ENABLE_ICD_LOADER", "OFF", "link to the system's ICD loader"),
    ("CA_CL_TEST_STATIC_LIB", "OFF", "link to the static runtime"),
    ("CA_CL_ENABLE_INTERCEPT_LAYER", "OFF", "run checks through Intel's intercept layer"),
    ("CA_CL_INTERCEPT_LAYER", "", "the intercept layer's library or directory"),
    ("CA_CL_LIBRARY_NAME", "CL", "the runtime's name"),
    ("CA_CL_LIBRARY_VERSION", "", "the runtime's version, as MAJOR.MINOR"),
    ("CA_CL_STANDARD", "", "the OpenCL version to target, such as 1.2"),
    ("CA_ENABLE_TESTS", "ON", "define the checks"),
    ("CA_GTEST_LAUNCHER", "", "goes in front of GoogleTest checks"),
    ("CA_USE_SANITIZER", "", "Address, Thread, Undefined, Fuzzer, Memory or Leak, or several"),
];

/// Variables of CMake and AddCA that have a meaning here.
const CMAKE: [&str; 16] = [
    "CA_EXTRA_COMPILE_OPTS",
    "CMAKE_AR",
    "CMAKE_BUILD_TYPE",
    "CMAKE_CROSSCOMPILING_EMULATOR",
    "CMAKE_CXX_COMPILER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_CXX_FLAGS",
    "CMAKE_C_COMPILER",
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_C_FLAGS",
    "CMAKE_EXE_LINKER_FLAGS",
    "CMAKE_EXPORT_COMPILE_COMMANDS",
    "CMAKE_INSTALL_PREFIX",
    "CMAKE_PREFIX_PATH",
    "CMAKE_SHARED_LINKER_FLAGS",
    "CMAKE_SYSROOT",
];

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Setting {
    pub value: String,
    pub help: String,
    pub is_switch: bool,
    pub is_built_in: bool,
    /// It holds the result of a probe or dependency that `when` switched off.
    #[serde(skip)]
    is_placeholder: bool,
}

pub struct Options(pub BTreeMap<String, Setting>);

impl Options {
    pub fn built_in(defines: &Defines) -> Result<Self> {
        let mut options = Options(BTreeMap::new());
        for (name, default, help) in BUILT_IN {
            let is_switch = matches!(default, "ON" | "OFF");
            let setting = Setting {
                value: default.into(),
                help: help.into(),
                is_switch,
                is_built_in: true,
                ..Setting::default()
            };
            options.insert(name, setting, defines)?;
        }
        Ok(options)
    }

    fn insert(&mut self, name: &str, mut setting: Setting, defines: &Defines) -> Result {
        let value = defines.get(name).unwrap_or(&setting.value);
        let unclear = || {
            Error::usage(format_args!("{name}={value} is neither true nor false"))
                .help("write ON or OFF".to_owned())
        };
        setting.value = match setting.is_switch {
            true => on_or_off(spelled_boolean(value).ok_or_else(unclear)?).into(),
            false => value.into(),
        };
        self.0.insert(name.into(), setting);
        Ok(())
    }

    /// As in CMake, the first declaration of a name gives its default.
    pub fn declare(&mut self, declared: Declaration, defines: &Defines) -> Result {
        let Declaration { name, mut setting, choices } = declared;
        match self.0.remove(&name.text) {
            Some(old) if old.is_built_in => setting = Setting { value: setting.value, ..old },
            Some(old) => setting = old,
            None => {}
        }
        self.insert(&name.text, setting, defines)?;
        let value = self.get(&name.text);
        if choices.is_empty() || choices.iter().any(|choice| choice == value) {
            return Ok(());
        }
        let choices: Vec<_> = choices.iter().map(String::as_str).collect();
        Err(name
            .at
            .error(format_args!("`{value}` is not a choice of {}", name.text))
            .help(text::suggest_or_list(value, &choices)))
    }

    /// Keeps the result of a probe or a dependency. Several may share a name if only one is active.
    pub fn record(&mut self, name: &Name, result: bool, active: bool, help: &str) -> Result {
        if self.0.get(&name.text).is_some_and(|old| !old.is_placeholder) {
            let message =
                format!("`{}` already names an option, a probe or a dependency", name.text);
            return if active { Err(name.at.error(message)) } else { Ok(()) };
        }
        // Both C and conditions understand these digits.
        let (value, help) = (u8::from(result).to_string(), help.into());
        let setting =
            Setting { value, help, is_switch: true, is_built_in: false, is_placeholder: !active };
        self.0.insert(name.key(), setting);
        Ok(())
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |setting| &setting.value)
    }

    pub fn is_on(&self, name: &str) -> bool {
        is_true(self.get(name))
    }

    pub fn switch(&mut self, name: &str, on: bool) {
        self.0.entry(name.into()).and_modify(|setting| setting.value = on_or_off(on).into());
    }

    /// `all_read` is false when a manifest that might declare more was switched off.
    pub fn refuse_unknown(&self, defines: &Defines, all_read: bool, has_packages: bool) -> Result {
        let known = || self.0.keys().map(String::as_str).chain(CMAKE);
        let is_hint =
            |name: &str| has_packages && (name.ends_with("_DIR") || name.ends_with("_ROOT"));
        for name in
            defines.names().filter(|name| !is_hint(name) && !known().any(|known| known == *name))
        {
            let advice = text::suggest(name, known());
            if advice.is_none()
                && (name.starts_with("CMAKE_") || name.starts_with("CA_") || !all_read)
            {
                eprintln!("warning: -D{name} has no effect on this project");
                continue;
            }
            let advice = advice.unwrap_or_else(|| {
                "declare it under [options]; `cacl list` shows those that exist".into()
            });
            return Err(Error::usage(format_args!("unknown option `{name}`")).help(advice));
        }
        Ok(())
    }

    pub fn runtime_name(&self) -> Result<String> {
        let name = self.get("CA_CL_LIBRARY_NAME");
        check_file_name(name)
            .map_err(|cause| Error::usage(format_args!("CA_CL_LIBRARY_NAME: {cause}")))?;
        Ok(name.into())
    }
}

pub fn check_name(name: &Name) -> Result {
    let identifier = name.text.replace('-', "_");
    if text::c_identifier(&identifier) != identifier || super::variables::is_fact(&name.text) {
        return Err(name.at.error("an option's name takes letters, digits, `_` and `-`, and cannot be that of a built-in condition"));
    }
    Ok(())
}

/// One entry of `[options]`.
pub struct Declaration {
    name: Name,
    setting: Setting,
    choices: Vec<String>,
}

impl Declaration {
    pub fn read(name: Name, value: Value<'_>) -> Result<Self> {
        check_name(&name)?;
        let value =
            value.chosen()?.ok_or_else(|| value.at().error("this needs `then` and `else`"))?;
        let (mut default, mut help, mut choices) = (value, None, Vec::new());
        if let Some(table) = value.as_table() {
            default = table.required("default")?;
            help = table.optional("help", Value::string)?;
            choices = table.list("choices", |choice| choice.scalar().map(Into::into))?;
            table.finish()?;
        }
        let is_switch = default.raw.get_ref().is_bool();
        let setting = Setting {
            value: default.text()?,
            help: help.unwrap_or_default().into(),
            is_switch,
            ..Setting::default()
        };
        Ok(Declaration { name, setting, choices })
    }
}
