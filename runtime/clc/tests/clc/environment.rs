//! Each test changes its whole process, so it runs in one of its own.

use crate::*;
use std::{env, ffi::OsStr, os::unix::fs::symlink};

fn alone(name: &str, variables: &[(&str, &OsStr)], test: impl FnOnce()) {
    if env::var_os("CACL_TEST_ALONE").is_some() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("environment::{name}")]);
    command.env("CACL_TEST_ALONE", "1").envs(variables.iter().copied());
    let stdout = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(stdout.contains("1 passed"), "{stdout}");
}

#[test]
fn the_host_may_ignore_sigchld() {
    alone("the_host_may_ignore_sigchld", &[], || {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        build("kernel void k() {}", "").unwrap();
        let log = build("#error no\n", "").unwrap_err().to_string();
        assert!(log.contains("error: no"), "{log}");
    });
}

#[test]
fn the_newest_clang_is_chosen_and_llvm_spirv_is_not_needed() {
    let dir = tempfile::tempdir().unwrap();
    let variables = [
        ("PATH", dir.path().as_os_str()),
        ("CACL_CLANG", OsStr::new("")),
        ("CACL_LLVM_SPIRV", OsStr::new("no-such-program")),
    ];
    alone("the_newest_clang_is_chosen_and_llvm_spirv_is_not_needed", &variables, || {
        let dir = std::path::PathBuf::from(env::var_os("PATH").unwrap());
        let add = |name| symlink(env::current_exe().unwrap(), dir.join(name)).unwrap();
        let found = || Toolchain::find().map(|toolchain| toolchain.version);
        ["pacman", "clang-13"].into_iter().for_each(add);
        let Err(Error::MissingTool(advice)) = found() else {
            panic!("a clang that is too old was accepted");
        };
        assert!(advice.ends_with("sudo pacman -S --needed --noconfirm clang"));
        add("clang-15");
        assert_eq!(found(), Ok(15));
        add("clang-22");
        assert_eq!(found(), Ok(22));
    });
}

#[test]
fn a_wrong_override_is_named() {
    let variables = [("CACL_CLANG", OsStr::new("no-such-clang"))];
    alone("a_wrong_override_is_named", &variables, || {
        let log = Toolchain::find().unwrap_err().to_string();
        assert!(log.starts_with("CACL_CLANG names `no-such-clang`"), "{log}");
    });
}
