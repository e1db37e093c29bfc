//! The built-in device profiles, wherever the tool takes a profile.

use crate::sandbox::*;

#[test]
fn a_name_works_as_a_flag_a_key_and_a_variable_but_a_file_wins() {
    let project = Sandbox::new(&check("c", "true", "device = 'amd'"), &[]);
    project.cacl(&["env", "--check", "c"]).ok().says(r#""sub-group-size":64"#);
    for name in ["nvidia", "amd", "intel", "mobile", "minimum"] {
        let run = project.cacl(&["run", "--device", name, "--", CACL, "devices"]);
        run.ok().says(&format!("cacl interpreter ({name})"));
    }
    let args = ["env", "--device", r#"{"sub-group-size": 4}"#];
    let run = project.cacl_with(&[("CACL_DEVICE", "nvidia")], &args);
    run.ok().says(r#""local-memory":49152"#).says(r#""sub-group-size":4"#);

    project.write("intel", "name = 'from the file'");
    project.cacl(&["env", "--device", "intel"]).ok().says("from the file");
    project.cacl(&["env", "--device", "nvidea"]).exits(2).says("nvidia, amd, intel, mobile");
    project.manifest(&check("c", "true", "device = 'nvidea'"));
    project.cacl(&["check"]).exits(2).says("`nvidea` is not a built-in profile");
}

#[test]
fn a_later_profile_switches_on_what_an_earlier_one_lacks() {
    let project = Sandbox::new("", &[]);
    let devices = |flags: &[&str]| {
        let args = [&["run"], flags, &["--", CACL, "devices", "-v"]].concat();
        project.cacl_with(&[("CACL_DEVICE", "nvidia")], &args).ok()
    };
    devices(&[]).never_says("cl_khr_fp16").never_says("cl_intel_subgroups");
    let profile = r#"{"enable-extensions": ["cl_khr_fp16", "cl_intel_subgroups"]}"#;
    devices(&["--device", profile]).says("cl_khr_fp16").says("cl_intel_subgroups");
}

#[test]
fn a_module_takes_intels_path_only_if_its_options_define_the_macro() {
    let source = "kernel void k(global int *o) {
        #ifdef cl_intel_subgroups
            *o = intel_sub_group_shuffle(1, 0);
        #endif
    }";
    let manifest = "[[kernel]]\nname = 'plain'\nsource = 'k.cl'\n\
        [[kernel]]\nname = 'intel'\nsource = 'k.cl'\noptions = ['-Dcl_intel_subgroups']";
    let project = Sandbox::new(manifest, &[("k.cl", source)]);
    project.cacl(&["build", "plain", "intel"]).ok();
    let needs_intel = |name: &str| {
        let module = std::fs::read(project.path(&format!("build/share/kernels/{name}.spv")));
        String::from_utf8_lossy(&module.unwrap()).contains("SPV_INTEL_subgroups")
    };
    assert_eq!(["plain", "intel"].map(needs_intel), [false, true]);
}
