//! Reads what the runtime reported from all the processes of one check.

use super::{Coverage, SourceFiles};
use crate::files;
use cacl_protocol::{Finding, Kinds, Place, Record, Suppression};
use camino::Utf8Path;
use std::collections::{BTreeSet, HashMap};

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

fn source_line(place: &Place) -> Option<String> {
    let text = files::read_text(place.file.as_ref()?.as_ref()).ok()?;
    text.lines().nth((place.line as usize).checked_sub(1)?).map(Into::into)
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
                finding.tests.clear();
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
                    place.text = place.text.take().or_else(|| source_line(place));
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
