//! Chooses the drivers and devices that a check runs on.

use super::Setting;
use crate::cli::Conditions;
use crate::device::{self, Device, Driver};
use crate::error::Result;
use crate::host::{Environment, Os};
use crate::manifest::{DeviceChoice, Requirements};
use crate::plan::PlannedCheck;
use crate::project::Project;
use crate::setup::Missing;
use crate::text;
use std::collections::HashMap;

const BYPASSED: &str = "its program is linked to cacl's runtime, and only one that is linked to the loader can use another driver";

/// Where a job runs, or why it has nowhere to.
pub type Placement = (Driver, Result<Option<Device>, String>);

/// Remembers what it has probed, by driver and environment.
#[derive(Default)]
pub struct Placer {
    /// The answers of `loader_problem`, by environment.
    loader_problems: HashMap<u64, Option<String>>,
    probed: HashMap<u64, Vec<Device>>,
}

impl Placer {
    /// Why a check would see another platform than its driver's, which only Windows allows.
    pub fn loader_problem(&mut self, setting: &Setting<'_>) -> Result<Option<String>> {
        let (project, toolchain) = (setting.project, &setting.project.toolchain);
        let is_exposed = toolchain.platform.os == Os::Windows && setting.planned.uses_loader;
        if !is_exposed || project.shared.dry_run {
            return Ok(None);
        }
        let environment = setting.environment()?;
        let key = text::hash(&environment);
        if let Some(problem) = self.loader_problems.get(&key) {
            return Ok(problem.clone());
        }
        let (bin, private) = (project.build_dir.join("bin"), project.private_dir());
        let problem = device::windows_loader::problem(
            setting.driver,
            &bin,
            toolchain,
            &private,
            &environment,
        )?;
        self.loader_problems.insert(key, problem.clone());
        Ok(problem)
    }

    /// `others` are the drivers of `--icd`. A job sees only its own driver.
    pub fn place(
        &mut self,
        project: &Project,
        planned: &PlannedCheck,
        conditions: &Conditions,
        others: &[Driver],
    ) -> Result<Vec<Placement>> {
        let settings = &planned.check.settings;
        let drivers = match (&planned.driver, others) {
            (Some(own), _) => vec![Driver::at(own)],
            (None, []) => vec![Driver::at(&project.plan.runtime)],
            (None, others) => others.to_vec(),
        };
        let mut templates =
            planned.check.command.iter().chain(settings.env.iter().map(|(_, value)| value));
        let chooses_device = settings.run_on.is_some()
            || settings.requires != Requirements::default()
            || templates.any(|word| word.mentions_device());
        let (mut fit, mut placements) = (Vec::new(), Vec::new());
        for driver in drivers {
            if planned.bypasses_loader && !driver.is(&project.plan.runtime) {
                placements.push((driver, Err(BYPASSED.into())));
                continue;
            }
            if !chooses_device {
                placements.push((driver, Ok(None)));
                continue;
            }
            let setting = Setting { project, planned, conditions, driver: &driver, device: None };
            let mut devices = self
                .devices(&setting)?
                .into_iter()
                .map(|device| (driver.clone(), device))
                .collect();
            let reasons = device::keep_fit(&mut devices, &settings.requires);
            if devices.is_empty() {
                let reason = if reasons.is_empty() {
                    "the driver has no device".into()
                } else {
                    reasons.join("; ")
                };
                placements.push((driver, Err(reason)));
            }
            if settings.run_on.is_none_or(|choice| choice == DeviceChoice::First) {
                devices.truncate(1);
            }
            fit.extend(devices);
        }
        if settings.run_on == Some(DeviceChoice::Fastest) && !fit.is_empty() {
            (fit, placements) = (device::fastest(fit).into_iter().collect(), Vec::new());
        }
        let placed = fit.into_iter().map(|(driver, device)| (driver, Ok(Some(device))));
        Ok(placed.chain(placements).collect())
    }

    /// As the check would see them, for its variables and its profile may change them.
    pub fn devices(&mut self, setting: &Setting<'_>) -> Result<Vec<Device>> {
        let mut environment = setting.environment()?;
        environment
            .0
            .retain(|name, _| !name.starts_with("CLI_") && name != cacl_protocol::env::DETECT);
        let key = text::hash((&setting.driver.library, &environment));
        if let Some(devices) = self.probed.get(&key) {
            return Ok(devices.clone());
        }
        self.probed.insert(key, probe(setting.project, setting.driver, &environment)?);
        Ok(self.probed[&key].clone())
    }
}

fn probe(project: &Project, driver: &Driver, environment: &Environment) -> Result<Vec<Device>> {
    let is_runtime = driver.library == project.plan.runtime;
    // A cross-build has no runtime unless one of its targets uses OpenCL.
    if project.is_emulated() && !(is_runtime && project.plan.runtime_files.is_empty()) {
        let (toolchain, directory) = (&project.toolchain, project.private_dir());
        return device::emulated::probe(driver, toolchain, &directory, environment).map_err(
            |error| {
                let advice = Missing::find(&project.manifest, toolchain).advice();
                error.help(advice)
            },
        );
    }
    match is_runtime {
        true => Driver::at(&project.native_runtime()?).probe(environment, &[]),
        false => driver.probe(environment, &[]),
    }
}
