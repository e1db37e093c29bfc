//! Puts the result of a replay into words.

use super::compare::Difference;
use super::{Recording, Verdict};
use crate::check::{Records, findings};
use crate::text;
use cacl_protocol::{Finding, Note};
use std::collections::BTreeMap;

/// Names a launch, and says how it differs on a target.
pub fn difference(recording: &Recording, index: usize, target: &str, verdict: &Verdict) {
    let launch = &recording.launches[index];
    let heading = format!("launch {}, of kernel `{}`,", index + 1, launch.kernel);
    match verdict {
        Verdict::Differs(difference) => {
            let Difference { element, type_name, memory, distance, .. } = &**difference;
            println!("\n{heading} differs on {target}");
            println!("    {element}, {type_name} in {memory}");
            println!("        recorded  {}", difference.recorded);
            println!("        replayed  {}", difference.replayed);
            distance.iter().for_each(|distance| println!("        distance  {distance}"));
            let Difference { count, total, worst, .. } = &**difference;
            let verb = if *count == 1 { "differs" } else { "differ" };
            let worst =
                worst.as_ref().map_or(String::new(), |it| format!("; the furthest is {it}"));
            println!("    {count} of its {} {verb}{worst}", text::count(*total, "value"));
        }
        Verdict::Failed(why) => println!("\n{heading} fails on {target}\n    the driver {why}"),
        Verdict::Same | Verdict::Skipped(_) => return,
    }
    println!("    the launch came from {}", launch.origin);
}

/// What cacl's runtime saw when it ran that launch again, with its detectors on.
pub fn explanation(verdict: &Verdict, records: &Records) {
    if let Verdict::Differs(difference) = verdict {
        let element = &difference.element;
        match records.last_write.clone() {
            Some((note, 1)) => show_note(format!("{element} is written here"), note),
            Some((note, count)) => {
                show_note(format!("{element} is written {count} times, last here"), note)
            }
            None => println!("note: on cacl's runtime, no work-item writes {element}"),
        }
    }
    match findings_of(records) {
        found if found.is_empty() => println!("note: cacl finds no bug in this launch"),
        found => print!("{}", findings::render(&found, Default::default())),
    }
}

fn show_note(message: String, note: Note) {
    print!("{}", findings::display_stalls(&[Note { message, ..note }]));
}

/// Without what they say of the host program, which is only the player.
pub fn findings_of(records: &Records) -> Vec<Finding> {
    let mut found = records.findings();
    for finding in &mut found {
        finding.tests.clear();
        finding.place.take_if(|place| place.is_in_host());
        finding.notes.retain(|note| note.message != "the kernel was enqueued here");
        finding.notes.iter_mut().for_each(|note| drop(note.place.take_if(|it| it.is_in_host())));
    }
    found
}

/// The counts for one target, and why launches were skipped.
pub fn summary(target: &str, verdicts: &BTreeMap<usize, Verdict>, chosen: &[usize]) {
    let (mut reasons, mut same, mut different) = (BTreeMap::<_, u64>::new(), 0, 0);
    for verdict in verdicts.values() {
        match verdict {
            Verdict::Same => same += 1,
            Verdict::Skipped(why) => *reasons.entry(why).or_default() += 1,
            Verdict::Differs(_) | Verdict::Failed(_) => different += 1,
        }
    }
    let others = [
        (different, "different"),
        (reasons.values().sum(), "skipped"),
        (chosen.iter().filter(|it| !verdicts.contains_key(it)).count() as u64, "not run"),
    ];
    let others =
        others.iter().filter(|it| it.0 > 0).map(|(count, word)| format!(", {count} {word}"));
    let gap = if different > 0 { "\n" } else { "" };
    println!("{gap}{target}: {} the same{}", text::launches(same), String::from_iter(others));
    for (why, count) in reasons {
        println!("    skipped {}: {why}", text::launches(count));
    }
}
