//! Reads what the runtime reported from all the processes of one check.

use super::Coverage;
use crate::files;
use crate::project::Project;
use cacl_protocol::{Finding, Kinds, Record, Suppression};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeSet, HashMap};
use std::{fs, sync::OnceLock};

/// Finds the file behind a name in the runtime's reports.
pub struct SourceFiles<'a> {
    pub project: &'a Project,
    /// A program made from a string goes by a name that its text decides.
    by_text: OnceLock<HashMap<String, Utf8PathBuf>>,
}

impl<'a> SourceFiles<'a> {
    pub fn new(project: &'a Project) -> Self {
        SourceFiles { project, by_text: OnceLock::new() }
    }

    fn scan(&self) -> HashMap<String, Utf8PathBuf> {
        let Project { manifest, top_dir, build_dir, .. } = self.project;
        let holds_sources = |path: &Utf8Path| {
            let is_built = path == top_dir
                || path.join(crate::plan::PRIVATE_DIR).exists()
                || path.join("CACHEDIR.TAG").exists();
            !is_built && path.file_name().is_some_and(|name| !name.starts_with('.'))
        };
        let found = [build_dir.join("generated"), manifest.directory.clone()]
            .map(|root| files::below(&root, &holds_sources))
            .concat();
        let found = found
            .into_iter()
            .filter(|path| matches!(path.extension(), Some("cl" | "ocl" | "opencl")));
        let declared = manifest
            .entries
            .kernels
            .iter()
            .filter_map(|kernel| kernel.source.literal().map(Utf8PathBuf::from));
        // Of files with the same text, the last wins.
        found
            .chain(declared)
            .filter_map(|path| Some((cacl_clc::name_for(&fs::read(&path).ok()?), path)))
            .collect()
    }

    fn resolve(&self, name: &mut String) {
        let path = files::join(&self.project.manifest.directory, &name);
        let found = if path.is_file() {
            Some(&path)
        } else {
            self.by_text.get_or_init(|| self.scan()).get(name)
        };
        if let Some(path) = found {
            *name = path.to_string();
        }
    }
}

#[derive(Default)]
pub struct Records {
    /// One for each site, in the order found.
    pub findings: Vec<Finding>,
    /// The findings as the runtime printed them.
    pub printed: BTreeSet<String>,
    pub coverage: Coverage,
}

fn texts(directory: &Utf8Path, extension: &str) -> impl Iterator<Item = String> {
    let paths = files::entries(directory)
        .into_iter()
        .filter(move |path| path.extension() == Some(extension));
    paths.map(files::read_output)
}

impl Records {
    pub fn read(directory: &Utf8Path, sources: &SourceFiles<'_>, suppress: &[Suppression]) -> Self {
        let mut records = Records::default();
        let mut sites: HashMap<String, usize> = HashMap::new();
        for text in texts(directory, "jsonl") {
            // A process that was killed may have left half a line.
            for record in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                let mut finding = match record {
                    Record::Finding(finding) => *finding,
                    Record::Coverage(mut file) => {
                        sources.resolve(&mut file.file);
                        records.coverage.add(file);
                        continue;
                    }
                };
                records.printed.extend([
                    finding.to_string(),
                    Finding { count: 1, ..finding.clone() }.to_string(),
                ]);
                let places = finding
                    .notes
                    .iter_mut()
                    .map(|note| &mut note.place)
                    .chain([&mut finding.place])
                    .flatten();
                for place in places {
                    place.file.iter_mut().for_each(|name| sources.resolve(name));
                    let line = || {
                        Some(
                            files::read_text(place.file.as_ref()?.as_ref())
                                .ok()?
                                .lines()
                                .nth((place.line as usize).checked_sub(1)?)?
                                .to_owned(),
                        )
                    };
                    place.text = place.text.clone().or_else(line);
                }
                // The runtime could not match a file's name if it had only the text.
                if suppress.iter().any(|rule| rule.matches(&finding)) {
                    continue;
                }
                match *sites.entry(finding.site()).or_insert(records.findings.len()) {
                    known if known < records.findings.len() => {
                        records.findings[known].count += finding.count
                    }
                    _ => records.findings.push(finding),
                }
            }
        }
        records
    }

    /// The findings that fail a check.
    pub fn failing(&self, fail_on: Kinds) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| !finding.kind.is_advisory() || fail_on.contains(finding.kind))
    }

    pub fn running_kernels(directory: &Utf8Path) -> BTreeSet<String> {
        let names = |text: String| {
            text.split(['\n', '\0'])
                .filter(|name| !name.is_empty())
                .map(|name| format!("`{name}`"))
                .collect::<Vec<_>>()
        };
        texts(directory, "running").flat_map(names).collect()
    }
}
