//! Intel's intercept layer: a check runs once to dump its programs' binaries, and again with
//! those injected in place of their sources.

use super::output::Output;
use super::{Attempt, Job, Status, attempt};
use crate::error::{Error, Result};
use crate::host::{self, Environment, loader};
use crate::project::Project;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeMap, HashMap, HashSet};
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
        environment.prepend("LD_LIBRARY_PATH", host::loadable(&directory));
    }
    if !environment.0.contains_key("CLI_OpenCLFileName") {
        environment.set("CLI_OpenCLFileName", short_enough(&host::loadable(real))?);
    }
    environment.set("CLI_DumpDir", short_enough(&dump_dir(project, check))?);
    Ok(())
}

pub fn run_stages(job: &Job<'_>, stem: &str) -> Result<Attempt> {
    let directory = dump_dir(job.project, &job.name());
    files::empty_dir(&directory)?;
    let stage = |switch: &str| -> Result<Environment> {
        let mut environment = job.environment.clone();
        environment.set("CLI_DumpDir", short_enough(&directory)?);
        // Only a program with a dumped source can be injected. A check's processes share one log.
        for name in [switch, "CLI_DumpProgramSource", "CLI_LogToFile", "CLI_AppendFiles"] {
            environment.set(name, 1);
        }
        // Program numbers tell apart one source that is built with different options.
        environment.remove("CLI_OmitProgramNumber");
        Ok(environment)
    };
    let mut dumping = stage("CLI_DumpProgramBinaries")?;
    dumping.set("CLI_CallLogging", 1);
    dumping.remove(cacl_protocol::env::COVERAGE);
    let mut dump = attempt::run(job, &dumping, &format!("{stem}.dump"))?;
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
    let (mut injected, mut has_fallen_back) = (0, false);
    for (line, _) in Output::whole(&directory.join(LOG)).lines() {
        injected += usize::from(line.contains("Injection successful"));
        has_fallen_back |= line.contains("Injecting binaries failed");
    }
    if inject.status.is_failure() {
        inject.reason = format!("in the inject stage: {}", inject.reason);
    } else if injected < prepared || has_fallen_back {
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
                "{} injected; {passed_over} cannot be, being made from IL, linked, failing to build or built in several ways",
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
    let (total, compiled) = (programs.len(), separately_compiled(&directory.join(LOG)));
    // The layer has one name for a program, however often it is built. A build that fails leaves
    // an empty binary.
    programs.retain(|program, builds| {
        directory.join(format!("{program}_source.cl")).exists()
            && !compiled.contains(program)
            && builds.iter().all(|build| build.0 == builds[0].0)
            && builds.iter().all(|build| build.2.metadata().is_ok_and(|file| file.len() > 0))
    });
    for (program, builds) in &programs {
        builds.iter().try_for_each(|(_, device, path)| {
            files::copy(path, &directory.join(format!("Inject/{program}_0000_{device}.bin")))
        })?;
    }
    Ok((programs.len(), total - programs.len()))
}

/// The programs that went through `clCompileProgram`, which refuses one made from a binary. The
/// layer names their dumps like any other, so only its log of calls tells them apart.
fn separately_compiled(log: &Utf8Path) -> HashSet<String> {
    let (mut handles, mut programs, mut compiled) =
        (HashMap::new(), HashMap::new(), HashSet::new());
    for (line, _) in Output::whole(log).lines() {
        let value =
            |label: &str| Some(line.split_once(label)?.1.split([',', ' ']).next()?.to_owned());
        if line.contains("<<<< clCreateProgramWithSource") {
            handles.extend(value("program number = ").zip(value("returned ")));
        } else if let Some((_, name)) =
            line.strip_suffix("_source.cl").and_then(|it| it.rsplit_once('/'))
        {
            let handle = name.split('_').nth(1).and_then(|number| handles.remove(number));
            programs.extend(handle.map(|handle| (handle, name.to_owned())));
        } else if line.contains(">>>> clCompileProgram") {
            compiled.extend(value("program = ").and_then(|handle| programs.get(&handle).cloned()));
        }
    }
    compiled
}
