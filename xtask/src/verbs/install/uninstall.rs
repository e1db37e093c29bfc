//! `uninstall`: removes what a project's record names, unless another project's names it too.

use super::record::{RECORDS_DIR, Record};
use super::{is_chosen, locate, refuse_unknown};
use crate::cli::{InstallArgs, Shared};
use crate::error::{Error, Result};
use crate::files;
use crate::manifest::{Defines, check_file_name};
use crate::project::{Opening, Project};
use std::collections::BTreeMap;

pub fn uninstall(shared: &Shared, args: &InstallArgs, name: Option<&str>) -> Result {
    let name = name.map_or_else(
        || Project::open(shared, Opening::default()).map(|project| project.manifest.name),
        |name| Ok(name.into()),
    )?;
    check_file_name(&name).map_err(Error::usage)?;
    let (_, root) = locate(args, &Defines::parse(&shared.define)?)?;
    let record_path = Record::path(&root, &name);
    if !record_path.exists() {
        return Err(Error::failed(format_args!(
            "`{name}` is not installed in {root}: there is no {record_path}"
        )));
    }
    let mut record = Record::read(&record_path)?;
    refuse_unknown(args, record.files.values().flatten())?;
    // Projects in one prefix share the runtime, which goes with the last of them.
    let other_paths = files::entries(&root.join(RECORDS_DIR))
        .into_iter()
        .filter(|path| *path != record_path && path.extension() == Some("json"));
    let mut others =
        other_paths.map(|path| Ok((Record::read(&path)?, path))).collect::<Result<Vec<_>>>()?;
    let (gone, kept): (BTreeMap<_, _>, _) =
        record.files.into_iter().partition(|(_, components)| is_chosen(components, args));
    record.files = kept;
    for path in gone
        .keys()
        .filter(|path| others.iter().all(|(other, _)| !other.files.contains_key(*path)))
        .map(|path| root.join(path))
    {
        if files::parent(&path).exists() && !files::lies_in(&path, &root) {
            eprintln!("warning: {path} is kept, as a link leads it out of the prefix");
            continue;
        }
        println!("remove {path}");
        if !shared.dry_run {
            files::remove(&path)?;
        }
    }
    if shared.dry_run {
        return Ok(());
    }
    if record.files.is_empty() {
        files::remove(&record_path)?
    } else {
        record.write(&record_path)?
    }
    record.directories.retain(|directory| files::lies_in(&root.join(directory), &root));
    // Only empty ones go. Another project inherits the rest.
    let left: Vec<_> = record
        .directories
        .iter()
        .rev()
        .filter(|directory| std::fs::remove_dir(root.join(directory)).is_err())
        .cloned()
        .collect();
    others.iter_mut().try_for_each(|(other, path)| {
        other.directories.extend(left.clone());
        other.write(path)
    })
}
