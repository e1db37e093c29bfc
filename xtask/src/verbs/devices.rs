//! `devices`: the devices that checks can use, through the filters of `requires`.

use crate::check::{Placer, Setting};
use crate::cli::{Conditions, DevicesArgs, Shared};
use crate::device::{self, Device, Driver, installed, word};
use crate::error::{Error, Result};
use crate::manifest::Requirements;
use crate::project::{Opening, Project};

pub fn describe(device: &Device) -> String {
    let Device { name, version, compute_units, estimated_gflops, .. } = device;
    format!(
        "{name}: {}, OpenCL {version}, {compute_units} compute units, about {estimated_gflops:.0} GFLOPS",
        word(device.kind)
    )
}

/// As a check with the project's defaults would see them. The caller holds the lock.
fn probe(project: &Project, driver: &Driver) -> Result<Vec<Device>> {
    let probes_build_dir = !project.toolchain.platform.is_cross() && !project.shared.dry_run;
    if driver.library == project.plan.runtime && probes_build_dir {
        project.build(std::slice::from_ref(&driver.library))?;
    } else if driver.library == project.plan.runtime && project.is_emulated() {
        project.build(&project.plan.runtime_files)?;
    }
    let planned = project
        .plan
        .default_check
        .as_ref()
        .ok_or_else(|| Error::failed("the plan has no defaults for checks"))?;
    Placer::default().devices(&Setting {
        project,
        planned,
        conditions: &Conditions::default(),
        driver,
        device: None,
    })
}

pub fn devices(shared: &Shared, args: &DevicesArgs) -> Result {
    let project = Project::open(shared, Opening { manifest_optional: true, ..Opening::default() })?;
    let _lock = project.lock()?;
    let (mut found, mut seen) = (Vec::new(), Vec::<Driver>::new());
    let mut add = |driver: Driver| {
        // As for a loader, a library that is named twice is one driver.
        if !seen.iter().any(|other| other.is(&driver.library)) {
            seen.push(driver.clone());
            let devices = probe(&project, &driver)?;
            found.extend(devices.into_iter().map(|device| (driver.clone(), device)));
        }
        Ok(())
    };
    if args.icd.is_empty() {
        add(Driver::at(&project.plan.runtime))?;
    }
    args.icd.iter().try_for_each(|path| Driver::each_in(path, &mut add))?;
    for entry in installed::all().iter().filter(|_| args.system) {
        Driver::of(entry)
            .and_then(&mut add)
            .unwrap_or_else(|error| eprintln!("warning: {}", error.message));
    }

    let DevicesArgs { byte_order, gl_sharing, version, .. } = *args;
    let (kinds, extensions, queue) =
        (args.kinds.clone(), args.extensions.clone(), args.queue.clone());
    let wanted = Requirements {
        kinds,
        extensions,
        byte_order,
        queue,
        gl_sharing,
        version,
        ..Requirements::default()
    };
    let reasons = device::keep_fit(&mut found, &wanted);
    if args.fastest {
        found = device::fastest(found).into_iter().collect();
    }
    if args.json {
        println!("{:#}", serde_json::json!(Vec::from_iter(found.iter().map(|(_, device)| device))));
    }
    for (driver, device) in found.iter().filter(|_| !args.json) {
        println!(
            "{}\n    device {} of platform {} ({}), from {}",
            describe(device),
            device.index,
            device.platform_index,
            device.platform,
            driver.library
        );
        if shared.verbose {
            println!("    {}", device.extensions.join(" "));
        }
    }
    match found.is_empty() {
        true => {
            Err(Error::failed([vec!["no device matches".into()], reasons].concat().join("\n    ")))
        }
        false => Ok(()),
    }
}
