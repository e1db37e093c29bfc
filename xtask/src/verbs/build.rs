//! `build`: the named targets or all, with the runtime and its `.icd`.

use crate::check::matches;
use crate::cli::Shared;
use crate::error::Result;
use crate::project::{Opening, Project};
use camino::Utf8PathBuf;

fn wanted(project: &Project, names: &[String]) -> Result<Vec<Utf8PathBuf>> {
    let goals = &project.plan.goals;
    if let Some(unknown) =
        names.iter().find(|name| !goals.iter().any(|goal| matches(name, &goal.name)))
    {
        return Err(project.manifest.unknown(
            "target",
            unknown,
            None,
            goals.iter().map(|goal| goal.name.as_str()),
        ));
    }
    let chosen = goals.iter().filter(|goal| {
        if names.is_empty() {
            goal.default
        } else {
            names.iter().any(|name| matches(name, &goal.name))
        }
    });
    Ok(project
        .plan
        .runtime_files
        .iter()
        .chain(chosen.flat_map(|goal| &goal.files))
        .cloned()
        .collect())
}

pub fn build(shared: &Shared, names: &[String]) -> Result {
    let projects = Project::open_each_mode(shared, Opening::default())?;
    let wanted: Vec<_> =
        projects.iter().map(|project| wanted(project, names)).collect::<Result<_>>()?;
    let _lock = projects[0].lock()?;
    let steps: Result<usize> =
        projects.iter().zip(wanted).map(|(project, wanted)| project.build(&wanted)).sum();
    if steps? == 0 {
        eprintln!("nothing to do: all is up to date");
    }
    // Freeing a large plan would be a good part of a build with nothing to do.
    std::mem::forget(projects);
    Ok(())
}
