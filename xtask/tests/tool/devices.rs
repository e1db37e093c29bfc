//! Device filters, other vendors' drivers and `doctor`.

use crate::sandbox::*;

/// Has built `build/share/OpenCL/vendors/pretend.icd`.
fn with_driver(checks: &str) -> Sandbox {
    let driver = "[[library]]\nname = 'driver'\nkind = 'shared'\nsources = ['driver.c']\nlink = 'none'\nflags = '-w'\n[[icd]]\nlibrary = 'driver'\nname = 'pretend'\n";
    let project =
        Sandbox::new(&format!("{driver}{checks}"), &[("driver.c", include_str!("files/driver.c"))]);
    project.cacl(&["build"]).ok();
    project
}

const PRETEND: [&str; 2] = ["--icd", "build/share/OpenCL/vendors/pretend.icd"];

#[test]
fn each_filter_picks_the_same_devices_for_checks_and_for_the_list() {
    let cases = [
        ("type = 'gpu'", "--type=gpu", "slow fast"),
        ("extensions = ['cl_khr_fp64']", "--extensions=cl_khr_fp64", "old fast"),
        ("byte-order = 'big'", "--byte-order=big", "old"),
        ("queue = ['out-of-order', 'profiling']", "--queue=out-of-order,profiling", "fast"),
        ("gl-sharing = true", "--gl-sharing", "slow"),
        ("version = '2.0'", "--version=2.0", "slow fast"),
    ];
    let checks = cases.map(|(key, flag, _)| {
        check(
            &flag[2..],
            &format!("echo {{device:name}} >> {}", &flag[2..]),
            &format!("requires.{key}\nrun-on = 'each'"),
        )
    });
    let best = check(
        "best",
        "test $CACL_DEVICE_INDEX:{device:platform} = 2:Pretend",
        "run-on = 'fastest'\nicd = 'driver'",
    );
    let project = with_driver(
        &(checks.concat()
            + &best
            + &check("unmet", "false", "requires = { type = 'gpu', byte-order = 'big' }")),
    );
    project
        .cacl(&["check", "-j1", PRETEND[0], PRETEND[1]])
        .ok()
        .says("SKIP")
        .says("`old` lacks type gpu")
        .says("`fast` lacks big-endian");
    project.cacl(&["check", "best"]).ok();
    for (_, flag, expected) in cases.into_iter().chain([("", "--fastest", "fast")]) {
        let listed: Vec<serde_json::Value> = serde_json::from_str(
            &project.cacl(&["devices", "--json", flag, PRETEND[0], PRETEND[1]]).ok().stdout,
        )
        .unwrap();
        assert_eq!(
            listed
                .iter()
                .map(|device| device["name"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
            expected
        );
        assert!(
            flag == "--fastest" || project.read(&flag[2..]).trim().replace('\n', " ") == expected,
            "{flag}"
        );
    }
    project.cacl(&["devices", "--type=custom"]).exits(1).says("no device matches");
    project
        .cacl_with(&[("DRIVER_CRASHES", "1")], &["check", PRETEND[0], PRETEND[1]])
        .exits(2)
        .says("SIGABRT");
}

#[test]
fn a_profile_makes_the_runtime_the_device_that_a_check_requires() {
    let needs = "requires = { type = 'gpu' }";
    let manifest = check("real", "true", needs)
        + &check(
            "played",
            "test '{device:name}' = tiny",
            &format!(
                "{needs}\ndevice = {{ type = 'gpu', name = 'tiny', local-memory = '32 KiB' }}"
            ),
        )
        + &check(
            "fp64",
            "true",
            "requires.extensions = 'cl_khr_fp64'\ndevice.disable-extensions = 'cl_khr_fp64'",
        )
        + &executable("launch", "")
        + "[[check]]\nname = 'too-wide'\ncommand = ['launch', 'k.cl', 'k']\ndevice.max-work-group-size = 8\nexit-code = 3";
    let project = Sandbox::new(
        &manifest,
        &[("launch.c", LAUNCH), ("k.cl", "kernel void k(global int *x) {}")],
    );
    assert_eq!(
        project.cacl(&["check"]).ok().results(),
        ["PASS played", "PASS too-wide", "SKIP fp64", "SKIP real"]
    );
}

#[test]
fn a_dry_run_sees_the_runtimes_device_and_writes_nothing() {
    let project = Sandbox::new("check-defaults = { device.name = 'tiny', run-on = 'first' }", &[]);
    project.cacl(&["build", "--build-dir", "other"]).ok();
    project.cacl(&["devices", "--dry-run"]).ok().says("tiny: cpu");
    project.cacl(&["env", "--dry-run"]).ok().says("export CACL_DEVICE_NAME=tiny");
    assert!(!project.has("build"));
}

#[test]
fn the_manifest_refuses_the_profiles_that_the_runtime_would() {
    let project = Sandbox::new("", &[]);
    let listed: serde_json::Value =
        serde_json::from_str(&project.cacl(&["devices", "--json"]).ok().stdout).unwrap();
    let mut extensions = listed[0]["extensions"].as_array().unwrap().clone();
    // These belong to the platform, and always stay.
    extensions.retain(|name| name != "cl_khr_icd" && name != "cl_khr_extended_versioning");
    let extensions = serde_json::Value::from(extensions).to_string();
    for (key, utmost, beyond, advice) in [
        ("max-work-group-size", "1024", "1025", "from 1 to 1024"),
        ("max-work-group-size", "1", "0", "from 1 to 1024"),
        ("sub-group-size", "128", "256", "a power of two up to 128"),
        ("sub-group-size", "1", "24", "a power of two up to 128"),
        ("local-memory", "16777216", "16777217", "at most 16 MiB"),
        ("global-memory", "1", "0", "not a size"),
        ("disable-extensions", &extensions, r#"["cl_khr_gl_sharing"]"#, "can be disabled"),
        ("enable-extensions", "'cl_intel_subgroups'", r#"["cl_khr_gl_sharing"]"#, "or enabled"),
        ("disable-extensions", "[]", r#"["__opencl_c_images"]"#, "can be disabled"),
    ] {
        project.manifest(&format!("check-defaults.device.{key} = {utmost}"));
        project.cacl(&["devices"]).ok();
        project.manifest(&format!("check-defaults.device.{key} = {beyond}"));
        project.cacl(&["list"]).exits(2).says("ca.toml:2:").says(advice);
        project.manifest("");
        let profile = format!(r#"{{ "{key}": {beyond} }}"#);
        project.cacl_with(&[("CACL_DEVICE", &profile)], &["devices"]).exits(1);
    }
}

#[test]
fn a_check_that_expects_findings_is_skipped_on_another_driver() {
    let manifest = executable("launch", "")
        + "[[check]]\nname = 'race'\ncommand = ['launch', 'k.cl', 'k']\nexpect-findings = 'race'";
    let kernel = "kernel void k(global int *x) { x[0] = get_global_id(0); }";
    let project = Sandbox::new(&manifest, &[("launch.c", LAUNCH), ("k.cl", kernel)]);
    // The first run has no runtime in the build directory to compare the driver with.
    let skipped = project.cacl(&["check", "--icd", POCL]).exits(3).says("it expects findings");
    assert_eq!(skipped.results(), ["SKIP race"]);
    project.cacl(&["build", "CL"]).ok();
    let both = project.cacl(&["check", "--icd", POCL, "--icd", "build/lib/libCL.so.1"]).ok();
    assert_eq!(both.results(), ["PASS race (libCL.so.1)", "SKIP race (pocl.icd)"]);
}

#[test]
fn the_same_checks_run_on_pocl() {
    let manifest = executable("a", "")
        + "[[executable]]\nname = 'b'\nsources = 'a.c'\nlink = 'direct'\n\
        [[check]]\nname = 'a'\ncommand = ['a']\npass-pattern = 'Portable'\n[[check]]\nname = 'b'\ncommand = ['b']";
    let project = Sandbox::new(&manifest, &[("a.c", PLATFORMS)]);
    project.write("windows.icd", std::fs::read_to_string(POCL).unwrap().trim().to_owned() + "\r\n");
    assert_eq!(project.cacl(&["check", "--icd", POCL]).ok().results(), ["PASS a", "SKIP b"]);
    let both = project
        .cacl(&["check", "a", "--icd", "windows.icd", "--icd", "build/lib/libCL.so"])
        .exits(1);
    assert_eq!(both.results(), ["FAIL a (libCL.so)", "PASS a (windows.icd)"]);
    for [first, second] in [["build/lib/libCL.so", POCL], [POCL, "build/lib/libCL.so"]] {
        let direct = project.cacl(&["check", "b", "--icd", first, "--icd", second]).ok();
        assert_eq!(direct.results(), ["PASS b (libCL.so)", "SKIP b (pocl.icd)"]);
    }
    project.cacl(&["check", "--icd", POCL, "--link", "direct"]).exits(2).says("needs the loader");
    project.cacl(&["check", "--icd", "absent.icd"]).exits(2).says("absent.icd");
}

#[test]
fn doctor_says_why_each_icd_does_not_load() {
    let project = with_driver("");
    let good = project.read(PRETEND[1]);
    let files = [
        ("crlf", good.replace('\n', "\r\n")),
        ("gone", "/absent/lib.so\n".into()),
        ("good", good),
        ("other", "libm.so.6\n".into()),
        ("relative", "lib/x.so\n".into()),
    ];
    files.iter().for_each(|(name, text)| project.write(&format!("vendors/{name}.icd"), text));
    let run = project
        .cacl_with(&[("OCL_ICD_VENDORS", "vendors")], &["doctor"])
        .ok()
        .says("CL/cl.h")
        .says("(ocl-icd)")
        .says("(clang ");
    run.says("crlf.icd: it has Windows line ends")
        .says("does not exist")
        .says("Pretend, fast")
        .says("not an ICD")
        .says("relative path");
}

#[test]
fn drivers_are_found_in_a_vendors_directory_and_through_every_variable_of_the_loaders() {
    let project = with_driver(&check("gpu", "true", "requires.type = 'gpu'"));
    let (icd, library) =
        (project.text_path(PRETEND[1]), project.text_path("build/lib/libdriver.so"));
    project.write("vendors/pretend.icd", &library);
    project.write("vendors/gone.icd", "/absent/lib.so");
    project.cacl(&["check", "--icd", "vendors"]).ok().says("1 passed").says("warning: ");
    project.cacl(&["devices", "--icd", "vendors/"]).ok().says("fast: gpu");
    project.cacl(&["run", "--icd", "vendors", "true"]).ok();
    project.cacl(&["check", "--icd", "build"]).exits(2).says("no .icd file");
    let (list, installed) = (format!("/absent/lib.so:{library}"), project.text_path("vendors"));
    for variables in [
        &[("OCL_ICD_FILENAMES", &*list)][..],
        &[("OCL_ICD_VENDORS", &library)],
        &[("OCL_ICD_VENDORS", &icd), ("OCL_ICD_FILENAMES", &library)],
        &[("OCL_ICD_VENDORS", "pretend.icd"), ("OPENCL_VENDOR_PATH", &installed)],
    ] {
        let run = project.cacl_with(variables, &["devices", "--system"]).ok();
        assert_eq!(run.stdout.matches("fast: gpu").count(), 1, "{variables:?}");
    }
    project
        .cacl_with(&[("DRIVER_IS_ICD2", "1")], &["devices", PRETEND[0], PRETEND[1]])
        .ok()
        .says("fast: gpu");
}

#[test]
fn doctor_judges_the_variables_by_the_loader_in_use() {
    let project = with_driver("");
    // A loader is told by the names in it, so these stand for two.
    project.write("khronos/libOpenCL.so.1", "OCL_ICD_FILENAMES clIcdSetPlatformDispatchDataKHR");
    project.write("ocl-icd/libOpenCL.so.1", "OCL_ICD_PLATFORM_SORT");
    project.write("one.icd", project.read(PRETEND[1]));
    let doctor = |loader, more: &[(&str, &str)]| {
        project.cacl_with(&[&[("LD_LIBRARY_PATH", loader)], more].concat(), &["doctor"]).ok()
    };
    let (file, icd2) = (("OCL_ICD_VENDORS", "./one.icd"), ("DRIVER_IS_ICD2", "1"));
    doctor("ocl-icd", &[file]).says("ok       ./one.icd");
    doctor("khronos", &[file])
        .says("problem  OCL_ICD_VENDORS")
        .says("finds no platform")
        .never_says("ok       ./one.icd");
    doctor("ocl-icd", &[("OCL_ICD_FILENAMES", "x.so")]).says("problem  OCL_ICD_FILENAMES");
    doctor("ocl-icd", &[file, icd2]).says("needs a loader with cl_khr_icd 2.0");
    project
        .cacl_with(&[("LD_LIBRARY_PATH", "ocl-icd"), icd2], &["run", "--icd", "one.icd", "true"])
        .says("needs a loader with cl_khr_icd 2.0");
    doctor("khronos", &[("OCL_ICD_VENDORS", "."), icd2]).says("ok       ./one.icd");
}
