//! `[cl]` and AddCACL's switches: how the project reaches OpenCL.

use super::reader::{Table, Value};
use super::{Defines, Options, Template, Version, check_library_version, target};
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LinkMode {
    Direct,
    Loader,
    Static,
}

impl LinkMode {
    pub const CHOICES: [(&str, LinkMode); 3] =
        [("direct", LinkMode::Direct), ("loader", LinkMode::Loader), ("static", LinkMode::Static)];

    pub fn name(self) -> &'static str {
        Self::CHOICES[self as usize].0
    }

    /// `--link` wins, then AddCACL's switches in their own order, then the manifest. The switches
    /// are then set to agree, for the conditions that test them.
    pub fn choose(
        flag: Option<Self>,
        written: Option<Self>,
        options: &mut Options,
        defines: &Defines,
    ) -> Result<Self> {
        let switches = [
            ("CA_CL_TEST_STATIC_LIB", LinkMode::Static),
            ("CA_CL_ENABLE_ICD_LOADER", LinkMode::Loader),
        ];
        let switched = switches.iter().find(|(name, _)| options.is_on(name)).map(|(_, mode)| *mode);
        let is_off = |mode: &Self| {
            switches.iter().any(|(name, of)| of == mode && defines.get(name).is_some())
        };
        let mode =
            flag.or(switched).or(written.filter(|mode| !is_off(mode))).unwrap_or(LinkMode::Direct);
        switches.iter().for_each(|(name, of)| options.switch(name, mode == *of));
        if options.is_on("CA_CL_ENABLE_INTERCEPT_LAYER") && mode != LinkMode::Loader {
            let error = Error::usage(format_args!(
                "CA_CL_ENABLE_INTERCEPT_LAYER needs the ICD loader, but the link mode is {}",
                mode.name()
            ));
            return Err(error.help("add -DCA_CL_ENABLE_ICD_LOADER=ON or --link loader".to_owned()));
        }
        Ok(mode)
    }
}

pub struct Cl {
    /// 0 leaves `CL_TARGET_OPENCL_VERSION` to the sources.
    pub target_version: u32,
    pub defines: Vec<Template>,
    pub includes: Vec<Template>,
    pub runtime_name: String,
    pub runtime_version: String,
}

const VERSIONS: [(&str, u32); 8] = [
    ("none", 0),
    ("100", 100),
    ("110", 110),
    ("120", 120),
    ("200", 200),
    ("210", 210),
    ("220", 220),
    ("300", 300),
];

fn target_version(standard: &str) -> Result<u32, String> {
    let Version(major, minor) = standard.parse()?;
    let found = VERSIONS.iter().find(|(name, _)| *name == format!("{major}{minor}0"));
    found
        .map(|(_, number)| *number)
        .ok_or_else(|| format!("there is no OpenCL {standard} to target"))
}

impl Cl {
    pub fn read(table: Option<Table<'_>>, options: &Options) -> Result<Self> {
        let runtime_version = match options.get("CA_CL_LIBRARY_VERSION") {
            "" => crate::runtime::LIBRARY_VERSION.to_owned(),
            version => check_library_version(version)
                .map_err(|cause| Error::usage(format_args!("CA_CL_LIBRARY_VERSION: {cause}")))?,
        };
        let runtime_name = options.runtime_name()?;
        let mut cl = Cl {
            target_version: 300,
            defines: Vec::new(),
            includes: Vec::new(),
            runtime_name,
            runtime_version,
        };
        if let Some(table) = table {
            // The link modes were read earlier, as conditions depend on them.
            table.get("link");
            table.get("install-link");
            table.update("target-version", &mut cl.target_version, |value| {
                value.choice(&VERSIONS)
            })?;
            cl.defines = table.list("defines", target::define)?;
            cl.includes = table.list("includes", Value::path)?;
            table.finish()?;
        }
        let standard = options.get("CA_CL_STANDARD");
        if !standard.is_empty() {
            cl.target_version = target_version(standard)
                .map_err(|cause| Error::usage(format_args!("CA_CL_STANDARD: {cause}")))?;
        }
        Ok(cl)
    }
}
