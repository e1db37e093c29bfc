//! Performs one step, or describes it as a command.

use super::mentions::Mentions;
use super::{cargo, configure, headers, kernel, response_file};
use crate::depfile::prerequisites;
use crate::error::{Cannot, Error, Result};
use crate::host::jobserver;
use crate::plan::{Action, Invocation, PRIVATE_DIR, Registration, Step};
use crate::text::{self, command_line, quote};
use crate::{files, os};
use camino::{Utf8Path, Utf8PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io::Read};

#[derive(Default)]
pub struct Done {
    /// Warnings, for the most part.
    pub output: String,
    pub discovered: Vec<Utf8PathBuf>,
    /// It read files that could not be identified, so it cannot be trusted to be up to date.
    pub is_untracked: bool,
}

pub fn describe(step: &Step) -> String {
    describe_action(&step.action, step)
}

fn describe_action(action: &Action, step: &Step) -> String {
    let (input, output) =
        (step.inputs.first().map_or("", |path| path.as_str()), step.outputs[0].as_str());
    match action {
        Action::Run(Invocation { argv, directory, env, stdout, .. }) => {
            let directory = directory.iter().map(|path| format!("cd {} && ", quote(path.as_str())));
            let env = env.iter().map(|(name, value)| format!("{name}={} ", quote(value)));
            let stdout = stdout.iter().map(|path| format!(" > {}", quote(path.as_str())));
            directory.chain(env).chain([command_line(argv)]).chain(stdout).collect()
        }
        Action::Compile { argv, .. } => command_line(argv),
        Action::Cargo(build) => format!(
            "cargo {}",
            command_line(&cargo::arguments(build, build.package.bin.as_deref()))
        ),
        Action::Copy => command_line(&["cp", input, output]),
        Action::Executable(inner) => {
            describe_action(inner, step) + "\n" + &command_line(&["chmod", "755", output])
        }
        Action::Symlink(target) => command_line(&["ln", "-sf", target, output]),
        Action::Kernel { options, .. } => {
            format!("# {input} -> {output} {}", command_line(options))
        }
        Action::Embed { .. } | Action::Configure { .. } => format!("# {input} -> {output}"),
        Action::Write(text) if text.len() >= 400 => format!("# {output}: {} bytes", text.len()),
        Action::Write(text) | Action::Register(Registration { text, .. }) => {
            text.lines().fold(format!("# {output}:"), |all, line| all + "\n#   " + line)
        }
        Action::Refuse(_) => "# this cannot be built".into(),
    }
}

pub fn perform(step: &Step, build_dir: &Utf8Path, jobs: usize) -> Result<Done> {
    perform_action(&step.action, step, build_dir, jobs)
}

fn perform_action(action: &Action, step: &Step, build_dir: &Utf8Path, jobs: usize) -> Result<Done> {
    let output = &step.outputs[0];
    match action {
        Action::Run(how) => {
            let directory = how.directory.as_deref().unwrap_or(build_dir);
            let mentions = Mentions::find(step, &how.argv, directory);
            let output = run(step, &how.argv, how, build_dir, jobs)?;
            let mut discovered = mentions.only_read();
            if let Some(depfile) = &how.depfile {
                let listed = prerequisites(&String::from_utf8_lossy(&files::read(depfile)?));
                discovered.extend(listed.iter().map(|path| directory.join(path)));
            }
            return Ok(Done { output, discovered, ..Done::default() });
        }
        Action::Compile { argv, depfile, search } => {
            // The headers that MSVC prints can be recognised only in English.
            let env = Vec::from_iter(depfile.is_none().then(|| ("VSLANG".into(), "1033".into())));
            let output =
                run(step, argv, &Invocation { env, ..Default::default() }, build_dir, jobs)?;
            let mut done =
                headers::discover(&step.inputs[0], depfile.as_deref(), search, output, build_dir);
            let response_files = argv.iter().filter_map(|word| word.strip_prefix('@'));
            done.discovered.extend(response_files.map(|path| build_dir.join(path)));
            return Ok(done);
        }
        Action::Cargo(build) => return cargo::build(build, step, jobs),
        Action::Kernel { language, options, directory } => {
            return kernel::compile(&step.inputs[0], *language, options, directory, output);
        }
        Action::Embed { identifier } => {
            write_if_changed(output, kernel::header(identifier, &step.inputs)?.as_bytes())?
        }
        Action::Configure { values, file_values } => {
            let (template, mut values) = (&step.inputs[0], values.clone());
            for (name, file) in file_values.iter().zip(&step.inputs[1..]) {
                values.push((name.clone(), files::read_text(file)?));
            }
            write_if_changed(output, configure::fill(template, output, &values)?.as_bytes())?;
            if os::is_executable(template.as_std_path()) {
                make_executable(output)?;
            }
        }
        Action::Executable(inner) => {
            let done = perform_action(inner, step, build_dir, jobs)?;
            return make_executable(output).map(|()| done);
        }
        Action::Write(text) => write_if_changed(output, text.as_bytes())?,
        Action::Register(registration) => write_if_changed(output, &registration.bytes())?,
        Action::Copy if step.inputs[0].is_dir() => {
            for directory in &step.inputs {
                for file in files::below(directory, &|_| true) {
                    files::copy(&file, &output.join(files::relative(&file, directory)))?;
                }
            }
            files::create_dir(output)?;
        }
        Action::Copy => files::copy(&step.inputs[0], output)?,
        Action::Symlink(target) => files::symlink(target, output)?,
        Action::Refuse(cause) => return Err(Error::failed(cause)),
    }
    Ok(Done::default())
}

fn make_executable(path: &Utf8Path) -> Result {
    os::make_executable(path.as_std_path()).cannot("set the mode of", path)
}

/// A file that is left alone does not rebuild what uses it.
pub fn write_if_changed(path: &Utf8Path, bytes: &[u8]) -> Result {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { files::write(path, bytes) }
}

/// Returns what the command printed.
fn run(
    step: &Step,
    argv: &[String],
    how: &Invocation,
    build_dir: &Utf8Path,
    jobs: usize,
) -> Result<String> {
    let output_files = || step.outputs.iter().filter(|output| !how.directories.contains(output));
    // An output among the sources may be under version control, so a failure must not take it away.
    let is_source = |output: &Utf8Path| how.sources.iter().any(|source| source == output);
    let removable = || output_files().filter(|it| !is_source(it)).chain(&how.depfile);
    let stdout = how.stdout.as_ref().map(|path| match is_source(path) {
        true => build_dir.join(PRIVATE_DIR).join(format!("stdout-{:x}", text::hash(path))),
        false => path.clone(),
    });
    let directory = how.directory.as_deref().unwrap_or(build_dir);
    let is_ours = directory.starts_with(build_dir).then_some(directory);
    how.directories.iter().map(AsRef::as_ref).chain(is_ours).try_for_each(files::create_dir)?;
    output_files().chain(&how.depfile).try_for_each(|it| files::create_dir(files::parent(it)))?;
    // `ar` adds to an archive that exists, and an old file must not pass for a new one.
    removable().try_for_each(|output| files::remove(output))?;
    let program = &argv[0];
    let (mut reader, writer) = std::io::pipe().cannot("start", program)?;
    let mut command = Command::new(program);
    match step.response_file {
        Some(form) => command.args(&argv[1..form.kept]).arg(response_file::write(
            step,
            &argv[form.kept..],
            form,
            build_dir,
        )?),
        None => command.args(&argv[1..]),
    };
    if how.runs_jobs {
        jobserver::share(&mut command, jobs);
    }
    command.envs(how.env.iter().cloned()).current_dir(directory);
    match &stdout {
        Some(path) => command.stdout(fs::File::create(path).cannot("create", path)?),
        None => command.stdout(writer.try_clone().cannot("start", program)?),
    };
    let mut child = command.stdin(Stdio::null()).stderr(writer).spawn().cannot("start", program)?;
    // It holds the pipe open.
    drop(command);
    let mut printed = Vec::new();
    reader.read_to_end(&mut printed).cannot("read the output of", program)?;
    let (status, printed) =
        (child.wait().cannot("wait for", program)?, String::from_utf8_lossy(&printed).into_owned());
    if !status.success() {
        removable().try_for_each(|output| files::remove(output))?;
        return Err(Error::failed(format_args!("{printed}{program} ended with {status}")));
    }
    if let Some((draft, path)) = stdout.zip(how.stdout.as_ref()).filter(|(_, it)| is_source(it)) {
        write_if_changed(path, &files::read(&draft)?)?;
    }
    // Rewriting a file does not change its directory, which is all that later steps watch.
    for directory in &how.directories {
        os::touch_directory(directory.as_std_path()).cannot("touch", directory)?;
    }
    match step.outputs.iter().find(|output| !output.exists()) {
        Some(output) => {
            Err(Error::failed(format_args!("{printed}{program} did not write {output}")))
        }
        None => Ok(printed),
    }
}
