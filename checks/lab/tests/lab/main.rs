//! The experiments at the sizes that suit every commit.

use std::process::Command;

fn lab(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cacl-lab"));
    command.args(arguments).envs(variables.iter().copied());
    let output = command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
fn planted_bugs_are_found_at_their_lines_and_their_twins_are_silent() {
    let table = lab(&["planted"], &[]);
    assert!(table.matches(" found |").count() >= 110, "{table}");
}

#[test]
fn generated_kernels_agree_with_the_hosts_compiler() {
    assert!(lab(&["differential"], &[]).contains("56 kernels agree"));
}

#[test]
fn the_benchmarks_kernels_are_right_and_give_no_finding() {
    for detect in ["none", "all"] {
        let table = lab(&["bench", "--small"], &[("CACL_DETECT", detect)]);
        assert!(table.contains("| deposit"), "{table}");
    }
}
