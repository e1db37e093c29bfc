//! The environment variables that a check, `run` and `env` get on one driver and device.

use super::intercept;
use crate::cli::Conditions;
use crate::device::{Device, Driver};
use crate::error::{Error, Result};
use crate::host::{self, Environment};
use crate::manifest::{DeviceField, LinkMode, Part, Template};
use crate::plan::{self, PlannedCheck};
use crate::project::Project;
use crate::{files, text};
use cacl_protocol::{DeviceProfile, Kinds, OnFinding, Suppression, env};
use std::fmt::Display;

/// Linux allows 128 KiB in one variable, and other systems less.
const MAX_VARIABLE_BYTES: usize = 16 << 10;

/// The value of one of the runtime's variables in cacl's own environment.
fn inherited<T, E: Display>(name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>> {
    let parsed = host::variable(name).map(|text| parse(&text)).transpose();
    parsed.map_err(|cause| Error::usage(format_args!("{name}: {cause}")))
}

/// One check on one driver and, if it chose one, one device.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub project: &'a Project,
    pub planned: &'a PlannedCheck,
    pub conditions: &'a Conditions,
    pub driver: &'a Driver,
    pub device: Option<&'a Device>,
}

impl Setting<'_> {
    pub fn expand(&self, template: &Template) -> String {
        let text = |part: &Part| match (part, self.device) {
            (Part::Text(text), _) => text.clone(),
            (Part::Device(DeviceField::Name), Some(device)) => device.name.clone(),
            (Part::Device(DeviceField::Index), Some(device)) => device.index.to_string(),
            (Part::Device(DeviceField::Platform), Some(device)) => device.platform.clone(),
            (Part::Device(DeviceField::PlatformIndex), Some(device)) => {
                device.platform_index.to_string()
            }
            _ => String::new(),
        };
        template.parts.iter().map(text).collect()
    }

    /// The advisory kinds that fail this check.
    pub fn fail_on(&self) -> Result<Kinds> {
        let asked =
            self.conditions.fail_on.iter().copied().chain(inherited(env::FAIL_ON, str::parse)?);
        Ok(asked.fold(self.planned.check.settings.fail_on, Kinds::union))
    }

    /// Those of the manifest, the flags and the environment.
    pub fn suppressions(&self) -> Result<Vec<Suppression>> {
        let from_variable = inherited(env::SUPPRESS, crate::cli::suppressions)?;
        let given = self.conditions.suppress.iter().chain(&from_variable).flat_map(|it| &it.value);
        Ok(self.planned.check.settings.suppress.iter().chain(given).cloned().collect())
    }

    pub fn environment(&self) -> Result<Environment> {
        let mut environment = Environment::default();
        environment.prepend_directory("PATH", &self.project.build_dir.join("bin"));
        if let Some((name, value)) =
            self.project.toolchain.dll_path(&self.project.build_dir.join("bin"))
        {
            environment.set(&name, value);
        }
        // A runtime under Wine cannot run this system's clang, and must look for its own.
        if self.project.toolchain.is_under_wine()
            && host::variable("CACL_CLANG").is_some_and(|clang| !clang.ends_with(".exe"))
        {
            environment.remove("CACL_CLANG");
        }
        environment.set("FILECHECK_DUMP_INPUT_ON_FAILURE", 1);
        self.show_one_driver(&mut environment)?;
        self.configure_runtime(&mut environment)?;
        self.configure_sanitizers(&mut environment)?;
        for (name, value) in self.project.toolchain.kernel_variables() {
            environment.set(name, value);
        }
        if let Some(device) = self.device {
            environment.set("CACL_DEVICE_NAME", &device.name);
            environment.set("CACL_DEVICE_INDEX", device.index);
            environment.set("CACL_PLATFORM_NAME", &device.platform);
            environment.set("CACL_PLATFORM_INDEX", device.platform_index);
        }
        for (name, value) in &self.planned.check.settings.env {
            environment.set(name, self.expand(value));
        }
        if intercept::is_on(self.project) {
            intercept::add_layer(self.project, &self.planned.check.name.text, &mut environment)?;
        }
        Ok(environment)
    }

    /// Debian's ocl-icd reads only OCL_ICD_VENDORS, and Khronos's loader adds OCL_ICD_FILENAMES to what it
    /// finds there, so both name the same path. They are set in every link mode, because scripts
    /// and tools that a check starts use a loader whatever the project links to.
    fn show_one_driver(&self, environment: &mut Environment) -> Result {
        let (project, library) = (self.project, &host::loadable(&self.driver.library));
        let vendors = project.private_dir().join(format!("vendors/{:x}", text::hash(library)));
        let (icd, layers) = (vendors.join("driver.icd"), project.private_dir().join("no-layers"));
        if !project.shared.dry_run && !icd.exists() {
            files::create_dir(&layers)?;
            files::write(&icd, format!("{library}\n"))?;
        }
        // Old loaders join the directory and the file's name with nothing between.
        environment.set("OCL_ICD_VENDORS", format_args!("{vendors}/"));
        environment.set("OCL_ICD_FILENAMES", library);
        environment.set("OPENCL_LAYER_PATH", layers);
        for inherited in ["OPENCL_LAYERS", "OPENCL_VENDOR_PATH", "OCL_ICD_DEFAULT_PLATFORM"] {
            environment.remove(inherited);
        }
        // The `opencl3` crate opens this at run time, whatever was linked.
        match project.manifest.link != LinkMode::Loader
            && self.driver.library == project.plan.runtime
        {
            true => environment.set("OPENCL_DYLIB_PATH", library),
            false => environment.remove("OPENCL_DYLIB_PATH"),
        }
        Ok(())
    }

    /// Inherited options come after these, and so win.
    fn configure_sanitizers(&self, environment: &mut Environment) -> Result {
        for sanitizer in plan::sanitizers(&self.project.manifest.options)? {
            let variable = match sanitizer.as_str() {
                "address" => "ASAN_OPTIONS",
                "memory" => "MSAN_OPTIONS",
                "thread" => "TSAN_OPTIONS",
                _ => continue,
            };
            if sanitizer == "thread" {
                let rules = self.project.private_dir().join("tsan.supp");
                if !self.project.shared.dry_run {
                    files::write(&rules, include_str!("tsan.supp"))?;
                }
                // Its options have both kinds of quote, and no escapes.
                let quote = if rules.as_str().contains('"') { '\'' } else { '"' };
                environment.prepend(variable, format_args!("suppressions={quote}{rules}{quote}"));
            }
            environment.prepend(variable, "allocator_may_return_null=1");
        }
        Ok(())
    }

    fn configure_runtime(&self, environment: &mut Environment) -> Result {
        let (settings, conditions) = (&self.planned.check.settings, self.conditions);
        let fail_on = self.fail_on()?;
        let asked = conditions.detect.iter().copied().chain(inherited(env::DETECT, str::parse)?);
        let asked = asked.fold(settings.detect.union(fail_on), Kinds::union);
        let detect = settings.expect_findings.iter().copied().fold(asked, Kinds::with);
        for (name, kinds) in [(env::DETECT, detect), (env::FAIL_ON, fail_on)] {
            if kinds != Kinds::default() {
                environment.set(name, kinds);
            }
        }
        let on_finding = conditions.on_finding.or(inherited(env::ON_FINDING, str::parse)?);
        // A program must run on undisturbed past the findings that its check expects.
        let is_expected = !settings.expect_findings.is_empty();
        if let Some(choice) = on_finding.or(settings.on_finding) {
            environment.set(env::ON_FINDING, if is_expected { OnFinding::Report } else { choice });
        }
        let seed = conditions.schedule.or(inherited(env::SCHEDULE, cacl_protocol::parse_seed)?);
        if let Some(seed) = seed.or(settings.schedule) {
            environment.set(env::SCHEDULE, seed);
        }
        if !settings.budgets.is_empty() {
            environment.set(env::STATS, 1);
        }
        let rules = self.suppressions()?;
        if !rules.is_empty() {
            environment.set(env::SUPPRESS, self.json_or_its_file(&rules)?);
        }
        let mut profile = settings.device.clone();
        if let Some(flag) = &conditions.device {
            // The manifest's profile replaces the variable's.
            if profile == DeviceProfile::default() {
                let parse = |text: &str| match DeviceProfile::looks_like_name(text) {
                    true => DeviceProfile::named(text),
                    false => serde_json::from_str(text).map_err(|cause| cause.to_string()),
                };
                profile = inherited(env::DEVICE, parse)?.unwrap_or_default();
            }
            profile = profile.overlaid(flag.value.clone());
        }
        if profile != DeviceProfile::default() {
            environment.set(env::DEVICE, serde_json::to_string(&profile).map_err(Error::failed)?);
        }
        Ok(())
    }

    fn json_or_its_file(&self, rules: &[Suppression]) -> Result<String> {
        let json = serde_json::to_string(rules).map_err(Error::failed)?;
        if json.len() <= MAX_VARIABLE_BYTES {
            return Ok(json);
        }
        let path =
            self.project.private_dir().join(format!("suppressions/{:x}.json", text::hash(&json)));
        if !self.project.shared.dry_run && !path.exists() {
            files::write(&path, json)?;
        }
        Ok(path.into())
    }
}
