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
    assert!(lab(&["differential"], &[]).contains("64 kernels agree"));
}

#[test]
fn the_benchmarks_kernels_are_right_and_give_no_finding() {
    for detect in ["none", "all"] {
        let table =
            lab(&["bench", "--small", "--measure=kernels,serial,half"], &[("CACL_DETECT", detect)]);
        for row in ["| deposit", "| serial_loop", "| series"] {
            assert!(table.contains(row), "{table}");
        }
    }
}

#[test]
fn the_third_party_workloads_name_a_missing_package() {
    // `-S` hides the installed packages.
    let host = concat!(env!("CARGO_MANIFEST_DIR"), "/workloads/run.py");
    let output = Command::new("python3").args(["-S", host, "--list", "tuned"]).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains(" is needed, and "), "{message}");
}
