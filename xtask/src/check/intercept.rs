//! Intel's intercept layer: a check runs once to dump its programs' binaries, and again with
//! those injected in place of their sources.

use super::{Attempt, Job, Status, attempt};
use crate::error::{Error, Result};
use crate::host::{Environment, loader};
use crate::project::Project;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// The layer ignores a longer value.
const MAX_VALUE_BYTES: usize = 255;
const LOG: &str = "clintercept_log.txt";

pub fn is_on(project: &Project) -> bool {
    project.manifest.options.is_on("CA_CL_ENABLE_INTERCEPT_LAYER")
}

fn named_layer(project: &Project) -> Result<Option<Utf8PathBuf>> {
    let written = project.manifest.options.get("CA_CL_INTERCEPT_LAYER");
    if written.is_empty() {
        return Ok(None);
    }
    let path = files::absolute(written.as_ref())?;
    let candidates =
        [path.clone(), path.join(loader::SONAME), path.join("lib").join(loader::SONAME)];
    let found = candidates.into_iter().find(|path| path.is_file());
    found.map(Some).ok_or_else(|| {
        Error::usage(format_args!(
            "CA_CL_INTERCEPT_LAYER: there is no {} at {path}",
            loader::SONAME
        ))
    })
}

fn short_enough(path: &Utf8Path) -> Result<&Utf8Path> {
    let error = || {
        Error::usage(format_args!(
            "the intercept layer ignores paths of more than {MAX_VALUE_BYTES} bytes, such as {path}"
        ))
    };
    Some(path).filter(|path| path.as_str().len() <= MAX_VALUE_BYTES).ok_or_else(error)
}

fn dump_dir(project: &Project, name: &str) -> Utf8PathBuf {
    project.private_dir().join("dumps").join(text::file_name_for(name))
}

pub fn add_layer(project: &Project, check: &str, environment: &mut Environment) -> Result {
    static FOUND: OnceLock<(Option<Utf8PathBuf>, Option<Utf8PathBuf>)> = OnceLock::new();
    let named = named_layer(project)?;
    let (layer, real) = FOUND.get_or_init(|| {
        let layer = named.or_else(loader::intercept_layer);
        if layer.is_none() {
            eprintln!("warning: the intercept layer was not found; give its {} with -DCA_CL_INTERCEPT_LAYER=PATH", loader::SONAME);
        }
        // A bare name, or the layer's own path, makes the layer load itself and hang.
        let is_layer = |path: &Utf8Path| layer.as_ref().is_some_and(|layer| layer.canonicalize().ok() == path.canonicalize().ok());
        let real = loader::real_loaders().find(|path| !is_layer(path));
        (layer, real)
    });
    let real = real.as_ref().ok_or_else(|| {
        Error::failed("the intercept layer needs an ICD loader, and there is none")
            .help("add --setup".to_owned())
    })?;
    if let Some(layer) = layer {
        // Its own directory may hold other libraries, and its file may have another name.
        let directory = project.private_dir().join("intercept");
        if !project.shared.dry_run {
            files::symlink(layer.as_str(), &directory.join(loader::SONAME))?;
        }
        environment.prepend("LD_LIBRARY_PATH", directory);
    }
    if !environment.0.contains_key("CLI_OpenCLFileName") {
        environment.set("CLI_OpenCLFileName", short_enough(real)?);
    }
    environment.set("CLI_DumpDir", short_enough(&dump_dir(project, check))?);
    Ok(())
}

pub fn run_stages(job: &Job<'_>, stem: &str) -> Result<Attempt> {
    let directory = dump_dir(job.project, &job.name);
    files::empty_dir(&directory)?;
    let stage = |switch: &str| -> Result<Environment> {
        let mut environment = job.environment.clone();
        environment.set("CLI_DumpDir", short_enough(&directory)?);
        // Program numbers tell apart one source built with different options, and the layer counts
        // programs only while it dumps their sources. A check's processes share one log.
        for name in [switch, "CLI_DumpProgramSource", "CLI_LogToFile", "CLI_AppendFiles"] {
            environment.set(name, 1);
        }
        environment.remove("CLI_OmitProgramNumber");
        Ok(environment)
    };
    let mut dump = attempt::run(job, &stage("CLI_DumpProgramBinaries")?, &format!("{stem}.dump"))?;
    if dump.status.is_failure() {
        dump.reason = format!("in the dump stage: {}", dump.reason);
    }
    if dump.status != Status::Passed {
        return Ok(dump);
    }
    let (prepared, passed_over) = prepare(&directory)?;
    let was_loaded = directory.join(LOG).exists();
    files::remove(&directory.join(LOG))?;

    let mut inject = attempt::run(job, &stage("CLI_InjectProgramBinaries")?, stem)?;
    inject.time += dump.time;
    // The layer falls back to the source in silence, so only its log tells what was run.
    let log = files::read_output(directory.join(LOG));
    let injected = log.matches("Injection successful").count();
    if inject.status.is_failure() {
        inject.reason = format!("in the inject stage: {}", inject.reason);
    } else if injected < prepared || log.contains("Injecting binaries failed") {
        inject.status = Status::Failed;
        inject.reason = format!(
            "the layer injected {injected} of {}, and fell back to source; see {}",
            text::count(prepared, "program"),
            directory.join(LOG)
        );
    } else if inject.status == Status::Passed {
        inject.reason = match (was_loaded, passed_over) {
            (false, _) => "the intercept layer was never loaded".into(),
            (true, 0) => format!("{} injected", text::count(injected, "program")),
            (true, _) => format!(
                "{} injected; {passed_over} cannot be, being made from IL or built in several ways",
                text::count(injected, "program")
            ),
        };
    }
    Ok(inject)
}

/// Copies each `CLI_<number>_<hash>_<count>_<options>_<device>.bin` to the name that the layer
/// injects from. Returns how many programs were prepared, and how many cannot be.
fn prepare(directory: &Utf8Path) -> Result<(usize, usize)> {
    let dumped = files::entries(directory);
    let mut programs: BTreeMap<String, Vec<(&str, String, &Utf8PathBuf)>> = BTreeMap::new();
    for path in dumped.iter().filter(|path| path.extension() == Some("bin")) {
        let fields: Vec<_> = path.file_stem().unwrap_or_default().split('_').collect();
        if let ["CLI", number, hash, _count, options, ref device @ ..] = fields[..] {
            programs.entry(format!("CLI_{number}_{hash}")).or_default().push((
                options,
                device.join("_"),
                path,
            ));
        }
    }
    let total = programs.len();
    // The layer has one name for a program, however often it is built.
    programs.retain(|program, builds| {
        directory.join(format!("{program}_source.cl")).exists()
            && builds.iter().all(|build| build.0 == builds[0].0)
    });
    for (program, builds) in &programs {
        builds.iter().try_for_each(|(_, device, path)| {
            files::copy(path, &directory.join(format!("Inject/{program}_0000_{device}.bin")))
        })?;
    }
    Ok((programs.len(), total - programs.len()))
}
