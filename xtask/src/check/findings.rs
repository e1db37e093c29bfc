//! Keeps a flood of findings readable: one entry for each cause, and a cap on what is shown.

use crate::{files, text};
use cacl_protocol::{Finding, HasPlaces, Kinds, Note};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How many findings are shown in full. The JSON and SARIF reports have them all.
pub const MAX_SHOWN: usize = 30;

/// One finding for each cause, in the order found, with the counts added and the tests joined.
pub fn merge(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let (mut merged, mut positions, mut seen) =
        (Vec::<Finding>::new(), HashMap::new(), HashSet::new());
    for mut finding in findings {
        let (count, tests) =
            (std::mem::take(&mut finding.count), std::mem::take(&mut finding.tests));
        let position = *positions.entry(finding.cause()).or_insert_with(|| {
            merged.push(Finding { output_offset: None, ..finding });
            merged.len() - 1
        });
        let entry = &mut merged[position];
        entry.count = entry.count.saturating_add(count);
        entry.tests.extend(tests.into_iter().filter(|test| seen.insert((position, test.clone()))));
    }
    merged
}

/// Such as `3 findings (out-of-bounds, race)`.
pub fn summary<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<String> {
    let mut kinds: Vec<_> = findings.into_iter().map(|finding| finding.kind.name()).collect();
    let total = text::count(kinds.len(), "finding");
    kinds.sort_unstable();
    kinds.dedup();
    (!kinds.is_empty()).then(|| format!("{total} ({})", kinds.join(", ")))
}

/// The first `limit` to show, errors before warnings, and a line that counts the rest.
pub fn cap(findings: &[Finding], fail_on: Kinds, limit: usize) -> (Vec<&Finding>, String) {
    let mut shown = Vec::from_iter(findings);
    shown.sort_by_key(|finding| !finding.kind.fails(fail_on));
    let mut hidden = BTreeMap::<_, usize>::new();
    for finding in shown.split_off(limit.min(shown.len())) {
        *hidden.entry(finding.kind).or_default() += 1;
    }
    let kinds = Vec::from_iter(hidden.iter().map(|(kind, count)| format!("{count} {kind}")));
    let rest = match hidden.values().sum() {
        0 => String::new(),
        total => format!(
            "and {} ({}); --verbose, --json and --sarif show them all\n",
            text::count(total, "more finding"),
            kinds.join(", ")
        ),
    };
    (shown, rest)
}

/// Makes short the paths that are below the current directory.
fn shortener() -> impl Fn(&mut String) {
    let here = files::current_dir().ok().filter(|here| here.parent().is_some());
    let here = here.map_or(String::new(), |here| format!("{here}/"));
    move |path| *path = path.strip_prefix(&here).unwrap_or(path).into()
}

/// As a compiler would print it.
pub fn display(finding: &Finding) -> String {
    let (mut finding, shorten) = (finding.clone(), &shortener());
    finding.edit_places(|place| place.file.iter_mut().for_each(shorten));
    finding.twins.iter_mut().flat_map(|place| &mut place.file).for_each(shorten);
    finding.tests.iter_mut().for_each(shorten);
    format!("{finding}\n")
}

/// The same for the notes of a time-out.
pub fn display_stalls(stalls: &[Note]) -> String {
    let (mut stalls, shorten) = (stalls.to_vec(), &shortener());
    stalls.edit_places(|place| place.file.iter_mut().for_each(shorten));
    stalls.iter().take(MAX_SHOWN).map(|note| format!("{note}\n")).collect()
}

pub fn render(findings: &[Finding], fail_on: Kinds) -> String {
    let (shown, rest) = cap(findings, fail_on, MAX_SHOWN);
    shown.into_iter().map(display).chain([rest]).collect()
}
