//! The line that a failure shows, to run it again.

use super::Setting;
use crate::cli::CheckArgs;
use crate::error::Result;
use crate::text::{self, words};
use crate::{files, host};
use camino::Utf8PathBuf;

/// A command that runs this one check again, from any directory.
pub fn reproduce(setting: &Setting<'_>, args: &CheckArgs) -> Result<String> {
    static PROGRAM: std::sync::LazyLock<Option<Utf8PathBuf>> =
        std::sync::LazyLock::new(|| host::find_program("cacl"));
    let (project, program) = (setting.project, files::current_exe()?);
    let shared = &project.shared;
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
    flag("--icd", (!args.conditions.icd.is_empty()).then(|| setting.driver.origin.to_string()));
    flag("--timeout", args.timeout.map(|timeout| timeout.as_secs_f64().to_string()));
    args.conditions.detect.iter().for_each(|kinds| flag("--detect", Some(kinds.to_string())));
    args.conditions.fail_on.iter().for_each(|kinds| flag("--fail-on", Some(kinds.to_string())));
    line.extend(shared.define.iter().map(|define| format!("-D{define}")));
    let name = &setting.planned.check.name.text;
    line.extend(
        [shared.release.then_some("--release"), name.starts_with('-').then_some("--"), Some(name)]
            .into_iter()
            .flatten()
            .map(Into::into),
    );
    Ok(text::command_line(&line))
}
