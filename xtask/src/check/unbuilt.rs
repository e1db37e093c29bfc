//! Makes the kernels that nothing ran count as zero coverage.

use super::{Coverage, SourceFiles};
use crate::device::Driver;
use crate::error::{Cannot, Result};
use crate::files;
use crate::host::Environment;
use cacl_clc::{Compiler, Options, Request, Source, Stage};
use cacl_protocol::{Record, env};
use cacl_sources::Hints;
use camino::Utf8PathBuf;
use std::path::{Path, PathBuf};

/// Each `[[kernel]]` has a module already. Other kernel files are compiled here, so that their
/// lines are the ones that a run on another shard would count.
pub fn count_as_zero(coverage: &mut Coverage, sources: &SourceFiles<'_>) -> Result {
    let project = sources.project;
    let modules = Coverage::modules(project).into_iter().filter(|module| module.exists());
    add_modules(coverage, sources, &Vec::from_iter(modules))?;

    let mut files: Vec<PathBuf> = match &sources.chosen {
        Some(chosen) => chosen.iter().map(Into::into).collect(),
        None => Vec::from_iter(
            sources
                .locator
                .search
                .files()
                .into_iter()
                .filter(|it| cacl_sources::is_kernel_file(it)),
        ),
    };
    files.retain(|file| !coverage.has(file));
    let scratch = tempfile::tempdir().cannot("create", "a temporary directory")?;
    let share =
        files.len().div_ceil(std::thread::available_parallelism().map_or(1, Into::into)).max(1);
    let (root, scratch) = (sources.root.as_std_path(), scratch.path());
    let modules: Vec<_> = std::thread::scope(|scope| {
        let compile_all = |files: &[PathBuf]| {
            Vec::from_iter(files.iter().filter_map(|it| compile(it, root, scratch)))
        };
        let workers = Vec::from_iter(
            files.chunks(share).map(|files| scope.spawn(move || compile_all(files))),
        );
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default()).collect()
    });
    let mut compiled = Coverage::default();
    add_modules(&mut compiled, sources, &modules)?;
    // Without the host's options, what these files include may have other lines than it had in the run.
    coverage.merge(compiled.only(&files));

    // The compiler leaves out a `static` or `inline` function that nothing calls.
    files
        .extend(coverage.files().filter(|file| cacl_sources::is_kernel_file(file)).map(Into::into));
    for file in &files {
        for lines in function_bodies(&cacl_sources::read_text(file).unwrap_or_default()) {
            coverage.add_zeros_unless_counted(file, &lines);
        }
    }
    Ok(())
}

/// `None` for a file that needs its host's definitions or other files.
fn compile(file: &Path, root: &Path, scratch: &Path) -> Option<Utf8PathBuf> {
    let request = Request {
        source: Source::File(file),
        options: &Options::parse("-cl-std=CL3.0 -I.", Stage::Compile).ok()?,
        headers: &[],
        extensions: &crate::build::kernel_extensions(&[]),
        directory: Some(root),
    };
    let compiled = Compiler::find().and_then(|compiler| compiler.compile(&request)).ok()?;
    let module = scratch.join(format!("{:x}.spv", crate::text::hash(file)));
    std::fs::write(&module, cacl_clc::to_bytes(&compiled.words)).ok()?;
    module.try_into().ok()
}

/// Has the runtime build modules, which makes it report each of their lines with a count of zero.
fn add_modules(
    coverage: &mut Coverage,
    sources: &SourceFiles<'_>,
    modules: &[Utf8PathBuf],
) -> Result {
    // A command line has room for this many.
    for modules in modules.chunks(1000) {
        let reports = tempfile::tempdir().cannot("create", "a temporary directory")?;
        let reports = files::utf8(reports.path().into())?;
        let mut environment = Environment::default();
        environment.set(env::COVERAGE, 1);
        environment.set(env::REPORT_DIR, &reports);
        environment.remove(env::DEVICE);
        Driver::at(&sources.project.native_runtime()?).probe(&environment, modules)?;
        let hints = Hints { test: "", directory: sources.root.as_std_path() };
        for text in files::entries(&reports).into_iter().map(files::read_output) {
            for record in text.lines().flat_map(serde_json::from_str) {
                if let Record::Coverage(file) = record {
                    coverage.merge(Coverage::of_program(
                        &file.counters(),
                        &[],
                        &sources.locator,
                        &hints,
                    ));
                }
            }
        }
    }
    Ok(())
}

/// An estimate of the code in each function: its lines that have a semicolon or end it, outside
/// comments and directives.
fn function_bodies(text: &str) -> Vec<Vec<u32>> {
    let (mut found, mut body, mut in_comment, mut in_directive) =
        (Vec::new(), Vec::new(), false, false);
    let (mut depth, mut in_function, mut previous) = (0usize, false, b' ');
    for (number, line) in (1..).zip(cacl_sources::lines(text)) {
        let is_directive = in_directive || line.trim_start().starts_with('#');
        in_directive = is_directive && line.ends_with('\\');
        let mut bytes = line.bytes().filter(|_| !is_directive).peekable();
        while let Some(byte) = bytes.next() {
            match (in_comment, byte, bytes.peek()) {
                (true, b'*', Some(b'/')) | (false, b'/', Some(b'*')) => {
                    in_comment = !in_comment;
                    bytes.next();
                    continue;
                }
                (true, ..) | (_, b' ' | b'\t', _) => continue,
                (_, b'/', Some(b'/')) => break,
                (_, b'{', _) => {
                    in_function = if depth == 0 { previous == b')' } else { in_function };
                    depth += 1;
                }
                (_, b'}', _) if depth == 1 && in_function => {
                    body.push(number);
                    found.push(std::mem::take(&mut body));
                    depth = 0;
                }
                (_, b'}', _) => depth = depth.saturating_sub(1),
                (_, b';', _) if depth > 0 && in_function => body.push(number),
                _ => {}
            }
            previous = byte;
        }
    }
    found
}
