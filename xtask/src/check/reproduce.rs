//! The command that reproduces a failed check.

use super::Setting;
use crate::cli::CheckArgs;
use crate::error::Result;
use crate::text::{self, words};
use crate::{files, host};
use camino::Utf8PathBuf;

/// The command that runs a check as this one ran, from any directory, up to the check's name.
pub fn check_command(setting: &Setting<'_>, args: &CheckArgs) -> Result<Vec<String>> {
    static PROGRAM: std::sync::LazyLock<Option<Utf8PathBuf>> =
        std::sync::LazyLock::new(|| host::find_program("cacl"));
    let (project, program) = (setting.project, files::current_exe()?);
    let (shared, conditions) = (&project.shared, &args.conditions);
    let mut line =
        words![if PROGRAM.as_ref() == Some(&program) { "cacl" } else { program.as_str() }, "check"];
    let mut flag = |name: &str, value: Option<String>| {
        line.extend(value.into_iter().flat_map(|value| words![name, value]))
    };
    flag("--manifest-path", Some(project.manifest.at.file().to_string()));
    flag("--build-dir", shared.build_dir.as_ref().map(|_| project.top_dir.to_string()));
    flag("--link", (!shared.link.is_empty()).then(|| project.manifest.link.name().into()));
    flag("--target", shared.target.clone());
    flag("--emulator", shared.emulator.clone());
    flag("--launcher", shared.launcher.clone());
    flag("--cl-options", shared.cl_options.clone());
    flag("--icd", (!conditions.icd.is_empty()).then(|| setting.driver.origin.to_string()));
    flag("--timeout", args.timeout.map(|timeout| timeout.as_secs_f64().to_string()));
    flag("--min-launches", args.min_launches.map(|count| count.to_string()));
    flag("--on-finding", conditions.on_finding.map(|choice| choice.to_string()));
    flag("--schedule", conditions.schedule.map(|seed| seed.to_string()));
    flag("--device", conditions.device.as_ref().map(|device| device.written.clone()));
    conditions.suppress.iter().for_each(|file| flag("--suppress", Some(file.written.clone())));
    conditions.detect.iter().for_each(|kinds| flag("--detect", Some(kinds.to_string())));
    conditions.fail_on.iter().for_each(|kinds| flag("--fail-on", Some(kinds.to_string())));
    line.extend(shared.define.iter().map(|define| format!("-D{define}")));
    line.extend(shared.release.then(|| "--release".into()));
    Ok(line)
}

pub fn line(command: &[String], name: Option<String>, arguments: &[String]) -> String {
    // As a pattern, a name that starts with a dash is not taken for a flag.
    let name = name.map(|name| match name.strip_prefix('-') {
        Some(rest) => format!("[-]{}", glob::Pattern::escape(rest)),
        None => name,
    });
    let separator = (!arguments.is_empty()).then(|| "--".to_owned());
    text::command_line(&[command, name.as_slice(), separator.as_slice(), arguments].concat())
}
