//! A project in a temporary directory whose path has a space and an accent.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub const CACL: &str = env!("CARGO_BIN_EXE_cacl");
pub const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";
pub const EMPTY_MAIN: &str = "int main(void) { return 0; }\n";
/// Prints each platform's name on a line.
pub const PLATFORMS: &str = include_str!("files/platforms.c");
/// `launch FILE KERNEL [OPTIONS…]` runs a kernel on a buffer of 16 ints, once for each set of options.
pub const LAUNCH: &str = include_str!("files/launch.c");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A `[[check]]` that runs a shell script.
pub fn check(name: &str, script: &str, more: &str) -> String {
    format!("[[check]]\nname = '''{name}'''\ncommand = ['sh', '-c', '''{script} ''']\n{more}\n")
}

pub fn executable(name: &str, more: &str) -> String {
    format!("[[executable]]\nname = '{name}'\nsources = ['{name}.c']\n{more}\n")
}

pub struct Sandbox {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub fn empty() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("my projét");
        fs::create_dir(&root).unwrap();
        Sandbox { _directory: directory, root }
    }

    pub fn new(manifest: &str, files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::empty();
        sandbox.manifest(manifest);
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// The text starts on line 2.
    pub fn manifest(&self, text: &str) {
        self.write("ca.toml", format!("project = {{ name = 'p', version = '1.2.3' }}\n{text}"));
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn text_path(&self, path: &str) -> String {
        self.path(path).into_os_string().into_string().unwrap()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    /// Returns its path. A child writes it, as a file that this process has open for writing
    /// while another test forks cannot be run.
    pub fn script(&self, path: &str, body: &str) -> String {
        self.write(path, "");
        self.tool(
            "sh",
            &[
                "-c",
                "printf '#!/bin/sh\\n%s\\n' \"$2\" > \"$1.new\"; mv \"$1.new\" \"$1\"",
                "sh",
                path,
                body,
            ],
        )
        .ok();
        fs::set_permissions(self.path(path), PermissionsExt::from_mode(0o755)).unwrap();
        self.text_path(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command =
            Command::new(if program.contains('/') { self.path(program) } else { program.into() });
        command.args(args).current_dir(&self.root).stdin(Stdio::null());
        for name in [
            "GITHUB_ACTIONS",
            "LD_LIBRARY_PATH",
            "DESTDIR",
            "CC",
            "CXX",
            "CFLAGS",
            "CACL_BUILD_DIR",
            "CACL_DETECT",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn tool(&self, program: &str, args: &[&str]) -> Run {
        Run::of(&mut self.command(program, args))
    }

    pub fn cacl(&self, args: &[&str]) -> Run {
        self.tool(CACL, args)
    }

    pub fn cacl_with(&self, variables: &[(&str, &str)], args: &[&str]) -> Run {
        Run::of(self.command(CACL, args).envs(variables.iter().copied()))
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        self.command(CACL, args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// What a built program prints.
    pub fn output_of(&self, name: &str) -> String {
        self.tool(&format!("build/bin/{name}"), &[]).ok().stdout
    }

    pub fn dynamic_section(&self, path: &str) -> Run {
        self.tool("readelf", &["-d", path]).ok()
    }
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    // The first test to run may be building the runtime.
    let deadline = Instant::now() + Duration::from_secs(600);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub struct Run {
    code: Option<i32>,
    pub stdout: String,
    /// Standard error, then standard output.
    pub all: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|cause| {
            panic!("{command:?}: {cause}; run `cargo xtask check --setup`")
        });
        let [stdout, stderr] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Run { code: output.status.code(), all: stderr + &stdout, stdout }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.all);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all.contains(text), "`{text}` is not in:\n{}", self.all);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all.contains(text), "`{text}` is in:\n{}", self.all);
        self
    }

    /// The labels of the build steps that ran, sorted.
    pub fn steps(&self) -> Vec<&str> {
        let mut labels: Vec<_> = self
            .all
            .lines()
            .filter_map(|line| Some(line.strip_prefix('[')?.split_once("] ")?.1))
            .collect();
        labels.sort_unstable();
        labels
    }

    /// Such as `PASS name`, sorted.
    pub fn results(&self) -> Vec<String> {
        let result = |line: &str| {
            let (word, rest) = line.split_once(' ').filter(|(word, _)| {
                !word.is_empty() && word.chars().all(|c| c.is_ascii_uppercase())
            })?;
            Some(format!("{word} {}", rest.split_once("s  ")?.1.split(": ").next()?))
        };
        let mut results: Vec<_> = self.stdout.lines().filter_map(result).collect();
        results.sort();
        results
    }
}
