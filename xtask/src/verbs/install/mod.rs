//! `install`: builds the chosen components, and copies them into a prefix.

mod record;
mod uninstall;

pub use uninstall::uninstall;

use crate::cli::{InstallArgs, Shared};
use crate::error::{Cannot, Error, Result};
use crate::manifest::{Defines, install_prefix};
use crate::plan::{self, Content, Installed};
use crate::project::{Opening, Project};
use crate::{files, host, os, text};
use camino::{Utf8Path, Utf8PathBuf};
use record::{RECORDS_DIR, Record};
use std::collections::BTreeSet;

/// The prefix as installed files know it, and the directory that they are written to.
fn locate(args: &InstallArgs, defines: &Defines) -> Result<(Utf8PathBuf, Utf8PathBuf)> {
    let prefix = install_prefix(args.prefix.as_deref(), defines)?;
    let Some(staging) = host::variable("DESTDIR") else {
        return Ok((prefix.clone(), prefix));
    };
    let inner = prefix.strip_prefix("/").ok().filter(|inner| files::stays_inside(inner));
    let inner = inner.ok_or_else(|| {
        Error::usage(format_args!("the prefix {prefix} would lead out of DESTDIR"))
    })?;
    Ok((prefix.clone(), files::absolute(staging.as_ref())?.join(inner)))
}

fn is_chosen(components: &[String], args: &InstallArgs) -> bool {
    args.component.is_empty()
        || components.iter().any(|component| args.component.contains(component))
}

fn refuse_unknown<'a>(args: &InstallArgs, components: impl Iterator<Item = &'a String>) -> Result {
    let known = Vec::from_iter(components.map(String::as_str).collect::<BTreeSet<_>>());
    match args.component.iter().find(|component| !known.contains(&component.as_str())) {
        Some(unknown) => Err(Error::usage(format_args!("there is no component named `{unknown}`"))
            .help(text::suggest_or_list(unknown, &known))),
        None => Ok(()),
    }
}

/// A header or a data file that was installed onto itself would go with `uninstall`.
fn refuse_overwriting_sources(project: &Project, chosen: &[&Installed], root: &Utf8Path) -> Result {
    let real =
        |path: &Utf8Path| Some(files::parent(path).canonicalize().ok()?.join(path.file_name()?));
    let entries = &project.manifest.entries;
    let headers = entries.targets.iter().flat_map(|target| &target.headers);
    let data = entries.data.iter().flat_map(|data| &data.files).map(|(file, _)| file);
    let kernels = entries.kernels.iter().map(|kernel| &kernel.source);
    let sources =
        headers.chain(data).chain(kernels).filter_map(|file| real(file.literal()?.into()));
    let sources: BTreeSet<_> = sources.collect();
    let mut destinations = chosen.iter().map(|installed| root.join(&installed.path));
    match destinations.find(|path| real(path).is_some_and(|path| sources.contains(&path))) {
        Some(path) => {
            Err(Error::usage(format_args!("installing would overwrite the source {path}"))
                .help("choose another --prefix".to_owned()))
        }
        None => Ok(()),
    }
}

pub fn install(shared: &Shared, args: &InstallArgs) -> Result {
    // Templates may hold the prefix.
    let mut shared = shared.clone();
    shared.define.extend(args.prefix.iter().map(|prefix| format!("CMAKE_INSTALL_PREFIX={prefix}")));
    let project = Project::open(&shared, Opening::default())?;
    refuse_unknown(
        args,
        project.plan.installed.iter().flat_map(|installed| &installed.components),
    )?;
    let chosen: Vec<_> = project
        .plan
        .installed
        .iter()
        .filter(|installed| is_chosen(&installed.components, args))
        .collect();
    let (prefix, root) = locate(args, &project.defines)?;
    if root == project.build_dir {
        return Err(Error::usage("the prefix cannot be the build directory"));
    }
    refuse_overwriting_sources(&project, &chosen, &root)?;
    let _lock = project.lock()?;
    build_sources(&project, chosen.iter().copied())?;
    let chosen: Vec<_> = chosen.into_iter().flat_map(with_directory_listed).collect();

    // The record comes first, so that an install that stops half-way can be undone too.
    let record_path = Record::path(&root, &project.manifest.name);
    let mut record =
        if record_path.exists() { Record::read(&record_path)? } else { Record::empty() };
    record.files.extend(
        chosen.iter().map(|installed| (installed.path.clone(), installed.components.clone())),
    );
    let directories = chosen
        .iter()
        .map(|installed| files::parent(&installed.path))
        .chain([RECORDS_DIR.into()])
        .flat_map(Utf8Path::ancestors);
    record.directories.extend(
        directories
            .filter(|directory| *directory != "" && !root.join(directory).exists())
            .map(Into::into),
    );
    if !shared.dry_run {
        record.write(&record_path).map_err(|error| {
            error.help("choose a directory that you can write to with --prefix".to_owned())
        })?;
    }
    for installed in &chosen {
        let destination = root.join(&installed.path);
        println!("install {destination}");
        if !shared.dry_run {
            place(&project, installed, &prefix, &destination)?;
        }
    }
    let is_tied = |installed: &Installed| project.plan.tied_programs.contains(&installed.path);
    if chosen.iter().any(is_tied) && project.manifest.install_link.is_none() {
        eprintln!(
            "note: the installed programs are linked to cacl's runtime and will see no other OpenCL \
             device; to ship them, set install-link = \"loader\" under [cl]"
        );
    }
    if host::has_loader_token(prefix.as_str()) {
        eprintln!(
            "warning: no ICD loader can load a driver from {prefix}, as the dynamic linker replaces its `$` name"
        );
    }
    Ok(())
}

/// What a generated directory holds is known only once it is built.
fn with_directory_listed(installed: &Installed) -> Vec<Installed> {
    match &installed.content {
        Content::File(directory) if directory.is_dir() => {
            let entry = |file: Utf8PathBuf| Installed {
                path: installed.path.join(files::relative(&file, directory)),
                content: Content::File(file),
                components: installed.components.clone(),
            };
            files::below(directory, &|_| true).into_iter().map(entry).collect()
        }
        _ => vec![installed.clone()],
    }
}

pub fn place(
    project: &Project,
    installed: &Installed,
    prefix: &Utf8Path,
    destination: &Utf8Path,
) -> Result {
    match &installed.content {
        Content::Symlink(target) => return files::symlink(target, destination),
        Content::File(source) => files::copy(source, destination)?,
        Content::Registration(library) => files::write(
            destination,
            plan::Registration::new(project.toolchain.platform.os, &prefix.join(library)).bytes(),
        )?,
    }
    os::share_with_all_users(destination.as_std_path()).cannot("set the mode of", destination)
}

/// Builds the files that these are copies of.
pub(super) fn build_sources<'p>(
    project: &Project,
    installed: impl IntoIterator<Item = &'p Installed>,
) -> Result {
    let source = |installed: &Installed| match &installed.content {
        Content::File(source) => Some(source.clone()),
        Content::Symlink(_) | Content::Registration(_) => None,
    };
    project.build(&installed.into_iter().filter_map(source).collect::<Vec<_>>()).map(drop)
}
