//! `import`: writes a manifest for a CMake project.

use crate::cli::{ImportArgs, Purpose, Shared};
use crate::error::{Cannot, Error, Result};
use crate::import::{Configured, translate};
use crate::manifest::{Defines, FILE_NAME};
use crate::project::{Opening, Project};
use crate::resolve::{Memo, Resolver};
use crate::{files, text, toolchain_options};
use camino::Utf8Path;
use std::{fs::File, io::Write};

fn refuse_existing(output: &Utf8Path) -> Result {
    if output.symlink_metadata().is_err() {
        return Ok(());
    }
    let error = Error::usage(format_args!("{output} exists already, so nothing was written"));
    Err(error.help("give another file with --output".to_owned()))
}

pub fn import(shared: &Shared, args: &ImportArgs) -> Result {
    let given = files::absolute(&args.source)?;
    let source = if given.ends_with("CMakeLists.txt") { files::parent(&given) } else { &given };
    if !source.join("CMakeLists.txt").is_file() {
        return Err(Error::usage(format_args!("{source} has no CMakeLists.txt")));
    }
    let output = args.output.as_deref().map_or(Ok(source.join(FILE_NAME)), files::absolute)?;
    let output = if output.is_dir() { output.join(FILE_NAME) } else { output };
    if !shared.dry_run {
        refuse_existing(&output)?;
    }

    let scratch = tempfile::tempdir().cannot("create", "a directory for CMake")?;
    let scratch = files::real(&files::utf8(scratch.path().into())?)
        .cannot("find", "the scratch directory")?;
    let defines = shared.define.iter().map(|define| format!("-D{define}"));
    let arguments: Vec<_> = defines.chain(args.cmake_args.clone()).collect();
    eprintln!("configure {source}");
    let cmake = Configured::new(source, &scratch, &arguments, shared.verbose)?;
    let (toolchain, memo) =
        (toolchain_options::read(shared, &Defines::parse(&shared.define)?)?, Memo::new(&scratch));
    let (jobs, base) = (shared.jobs(), files::parent(&output));
    let resolver = Resolver {
        toolchain: &toolchain,
        top_dir: &scratch,
        build_dir: &scratch,
        jobs,
        read_only: true,
        is_quiet: true,
        memo: &memo,
    };
    let mut imported = translate(&cmake, base, &resolver, &[])?;

    if shared.dry_run {
        print!("{}", imported.manifest);
    } else {
        files::create_dir(base)?;
        File::create_new(&output)
            .and_then(|mut file| file.write_all(imported.manifest.as_bytes()))
            .cannot("write", &output)?;
        let plain = Shared {
            manifest_path: Some(output.clone()),
            define: Vec::new(),
            purpose: Purpose::Validate,
            setup: false,
            ..shared.clone()
        };
        match Project::open(&plain, Opening::default()) {
            Ok(project) => {
                // A probe that disagrees with CMake was not understood, and must not change the build.
                let options = &project.manifest.options;
                let disagrees = |(name, result): &&(String, bool)| {
                    options.0.contains_key(name) && options.is_on(name) != *result
                };
                let distrusted: Vec<_> = imported
                    .probes
                    .iter()
                    .filter(disagrees)
                    .map(|(name, _)| name.clone())
                    .collect();
                if !distrusted.is_empty() {
                    imported = translate(&cmake, base, &resolver, &distrusted)?;
                    files::write(&output, &imported.manifest)?;
                }
            }
            Err(error) => imported
                .notes
                .push(format!("the manifest needs an edit before it loads: {}", error.message)),
        }
        println!("write {output} ({})", text::count(imported.manifest.lines().count(), "line"));
    }
    if !imported.notes.is_empty() {
        eprintln!("not carried over as it was:");
        imported.notes.iter().for_each(|note| eprintln!("  {note}"));
    }
    Ok(())
}
