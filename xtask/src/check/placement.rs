//! Chooses the drivers and devices that a check runs on.

use super::Setting;
use crate::cli::Conditions;
use crate::device::{self, Device, Driver};
use crate::error::Result;
use crate::manifest::{DeviceChoice, Requirements};
use crate::plan::PlannedCheck;
use crate::project::Project;
use crate::text;
use std::collections::HashMap;

/// Where a job runs, or why it has nowhere to.
pub type Placement = (Driver, Result<Option<Device>, String>);

/// Remembers what it has probed, by driver and environment.
#[derive(Default)]
pub struct Placer {
    probed: HashMap<u64, Vec<Device>>,
}

impl Placer {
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
        if planned.bypasses_loader && drivers[0].library != project.plan.runtime {
            let reason = "its program is linked to cacl's runtime, and only one that is linked to the loader can use another driver";
            return Ok(vec![(drivers[0].clone(), Err(reason.into()))]);
        }
        let mut templates =
            planned.check.command.iter().chain(settings.env.iter().map(|(_, value)| value));
        if settings.run_on.is_none()
            && settings.requires == Requirements::default()
            && !templates.any(|word| word.mentions_device())
        {
            return Ok(drivers.into_iter().map(|driver| (driver, Ok(None))).collect());
        }
        let (mut fit, mut unfit) = (Vec::new(), Vec::new());
        for driver in drivers {
            let mut devices = self.devices(&Setting {
                project,
                planned,
                conditions,
                driver: &driver,
                device: None,
            })?;
            let reasons: Vec<_> = devices
                .iter()
                .filter_map(|device| device::why_unfit(device, &settings.requires))
                .collect();
            devices.retain(|device| device::why_unfit(device, &settings.requires).is_none());
            if devices.is_empty() {
                let reason = if reasons.is_empty() {
                    "the driver has no device".into()
                } else {
                    reasons.join("; ")
                };
                unfit.push((driver.clone(), Err(reason)));
            }
            if settings.run_on.is_none_or(|choice| choice == DeviceChoice::First) {
                devices.truncate(1);
            }
            fit.extend(devices.into_iter().map(|device| (driver.clone(), device)));
        }
        if settings.run_on == Some(DeviceChoice::Fastest) && !fit.is_empty() {
            (fit, unfit) = (device::fastest(fit).into_iter().collect(), Vec::new());
        }
        Ok(fit
            .into_iter()
            .map(|(driver, device)| (driver, Ok(Some(device))))
            .chain(unfit)
            .collect())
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
        let driver = match setting.driver.library == setting.project.plan.runtime {
            true => Driver::at(&setting.project.native_runtime()?),
            false => setting.driver.clone(),
        };
        self.probed.insert(key, driver.probe(&environment, &[])?);
        Ok(self.probed[&key].clone())
    }
}
