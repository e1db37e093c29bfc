//! The findings as SARIF 2.1.0, which code-scanning services and editors read.

use crate::check::{Job, Outcome, findings};
use cacl_protocol::{Finding, Kind, Place};
use camino::Utf8Path;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};

const ROOT: &str = "SRCROOT";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn uri(path: &Utf8Path) -> String {
    utf8_percent_encode(path.as_str(), RESERVED).to_string()
}

/// Braces would mean placeholders, and brackets links.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}").replace("](", "\\](");
    json!({ "text": text })
}

fn artifact(file: &Utf8Path, root: &Utf8Path) -> Value {
    match file.strip_prefix(root).unwrap_or(file) {
        outside if outside.is_absolute() => json!({ "uri": format!("file://{}", uri(outside)) }),
        inside => json!({ "uri": uri(inside), "uriBaseId": ROOT }),
    }
}

/// GitHub refuses a result with no file, so one that has no place gets the project's directory.
fn location(place: Option<&Place>, root: &Utf8Path) -> Value {
    let file = place.and_then(|place| place.file.as_deref()).unwrap_or(".");
    let mut physical = json!({ "artifactLocation": artifact(file.into(), root) });
    if let Some(Place { file: Some(_), line: line @ 1.., column, text, .. }) = place {
        physical["region"] = json!({ "startLine": line });
        // A finding's column counts bytes, and SARIF's counts characters.
        if let Some(before) =
            text.as_ref().and_then(|text| text.get(..column.checked_sub(1)? as usize))
        {
            physical["region"]["startColumn"] = (before.chars().count() + 1).into();
        }
    }
    json!({ "physicalLocation": physical })
}

fn result(finding: &Finding, is_error: bool, root: &Utf8Path) -> Value {
    let notes = finding.notes.iter().map(|note| (note.place.as_ref(), note.message.as_str()));
    let twins = finding.twins.iter().map(|twin| (Some(twin), Finding::TWIN_NOTE));
    let related = notes.chain(twins).enumerate().map(|(id, (place, text))| {
        let mut related = location(place, root);
        (related["id"], related["message"]) = (id.into(), message(text));
        related
    });
    let mut text = finding.message.clone();
    text.extend(finding.kernel.iter().map(|kernel| format!(", in kernel `{kernel}`")));
    text.extend(finding.tests.first().map(|test| format!(", from {test}")));
    json!({
        "ruleId": finding.kind,
        "level": if is_error { "error" } else { "warning" },
        "message": message(&text),
        "locations": [location(finding.place.as_ref(), root)],
        "relatedLocations": Vec::from_iter(related),
        "occurrenceCount": finding.count,
        "properties": { "tests": finding.tests },
    })
}

/// One result for each cause in the whole run. Findings that a check expects are left out.
pub fn sarif(jobs: &[Job<'_>], outcomes: &[Outcome]) -> String {
    let (mut all, mut errors) = (Vec::new(), HashSet::new());
    for (job, outcome) in jobs.iter().zip(outcomes) {
        for finding in job.news(&outcome.last) {
            errors.extend(job.fails_on(&finding).then(|| finding.cause()));
            let tests = if finding.tests.is_empty() { vec![job.name()] } else { finding.tests };
            all.push(Finding { tests, ..finding });
        }
    }
    let (all, root) =
        (findings::merge(all), jobs.first().map_or("/".into(), |job| job.sources.root.as_path()));
    let rule = |kind: Kind| json!({ "id": kind, "shortDescription": { "text": kind.summary() } });
    let rules = BTreeSet::from_iter(all.iter().map(|finding| finding.kind)).into_iter().map(rule);
    let results =
        all.iter().map(|finding| result(finding, errors.contains(&finding.cause()), root));
    let run = json!({
        "tool": { "driver": { "name": "cacl", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
        "originalUriBaseIds": { ROOT: { "uri": format!("file://{}/", uri(root).trim_end_matches('/')) } },
        "columnKind": "unicodeCodePoints",
        "results": Vec::from_iter(results),
    });
    let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    format!("{:#}\n", json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}
