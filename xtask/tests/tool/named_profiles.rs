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
