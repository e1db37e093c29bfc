//! Reads from a test program's output where each case ended, and how.

use crate::check::output::Output;
use crate::manifest::Framework;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Verdict {
    #[default]
    Passed,
    Skipped,
    Failed,
}

pub struct Finished {
    /// From the end of the case before it, to its own end.
    pub range: Range<u64>,
    pub verdict: Verdict,
}

#[derive(Default)]
pub struct Transcript {
    pub cases: HashMap<String, Finished>,
    /// Set if the output shows that a case was cut short or never ran.
    pub why_incomplete: Option<&'static str>,
    /// How many cases Catch2's summary says have failed, unless some were allowed to.
    failures_in_summary: Option<usize>,
    /// GoogleTest has failed outside any case, as in a suite's tear-down.
    has_stray_failure: bool,
}

/// What a line says.
enum Event<'a> {
    Started(&'a str),
    /// Within a case, for the frameworks that name it only at its end.
    Remark(Verdict),
    Ended(&'a str, Verdict),
    /// doctest's last word on the case that has just ended, for one that may or must fail.
    Amended(Verdict),
    Summary,
    Failures(usize),
    StrayFailure,
    NothingRan,
}

impl Transcript {
    pub fn read(framework: Framework, output: &Output<'_>, names: &[&str]) -> Self {
        // Some frameworks print a name without the spaces around it.
        let names: HashMap<_, _> = names.iter().map(|name| (name.trim(), *name)).collect();
        let (mut transcript, mut start) = (Transcript::default(), output.range.start);
        let (mut open, mut remarked) = (String::new(), Verdict::Passed);
        let (mut latest, mut is_ambiguous) = (String::new(), false);
        for (line, end) in output.lines() {
            let mut started = None;
            for event in events(framework, &without_colour(line.trim_end()), &open) {
                match event {
                    Event::Started(name) if names.contains_key(name) => {
                        transcript.why_incomplete = Some("the program ended before the case did");
                        started = Some(name.to_owned());
                    }
                    Event::Remark(verdict) if verdict > remarked => remarked = verdict,
                    Event::Ended(name, verdict) => {
                        let Some(&name) = names.get(name.trim()) else { continue };
                        is_ambiguous |= name != latest && transcript.cases.contains_key(name);
                        let verdict = if remarked > verdict { remarked } else { verdict };
                        // A case can end several times, as for each of Catch2's sections.
                        let first = Finished { range: start..end, verdict };
                        let case = transcript.cases.entry(name.into()).or_insert(first);
                        case.range.end = end;
                        // libtest's result is a bare word, which a test may have printed itself.
                        if verdict > case.verdict || framework == Framework::Libtest {
                            case.verdict = verdict;
                        }
                        (start, remarked, latest) = (end, Verdict::Passed, name.into());
                        if framework == Framework::Gtest {
                            started = Some(String::new());
                        }
                    }
                    Event::Amended(verdict) => transcript
                        .cases
                        .get_mut(&latest)
                        .into_iter()
                        .for_each(|case| case.verdict = verdict),
                    Event::Failures(count) => transcript.failures_in_summary = Some(count),
                    Event::StrayFailure => transcript.has_stray_failure = true,
                    Event::Summary => started = Some(String::new()),
                    Event::NothingRan => {
                        transcript.why_incomplete = Some("the program did not run the case")
                    }
                    _ => {}
                }
            }
            open = started.unwrap_or(open);
        }
        // Until libtest goes on to something else, the last word may have been the test's own.
        transcript.cases.remove(&open);
        // A name came back after another: the cases were repeated, or a section has a case's name.
        if is_ambiguous {
            transcript.cases.clear();
        }
        transcript
    }

    /// Catch2 prints the same for a case that may fail as for one that must not, and nothing for
    /// one that should have failed. So its verdicts hold only if its summary agrees.
    pub fn has_sure_verdicts(&self, framework: Framework) -> bool {
        let failed = self.cases.values().filter(|case| case.verdict == Verdict::Failed).count();
        !self.has_stray_failure
            && (framework != Framework::Catch2 || self.failures_in_summary == Some(failed))
    }
}

fn without_colour(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|part| part.split_once('m').map_or(part, |it| it.1)))
        .collect()
}

/// `open` is the case that started last, if the framework says so.
fn events<'a>(framework: Framework, line: &'a str, open: &'a str) -> Vec<Event<'a>> {
    let mut events = Vec::new();
    match framework {
        Framework::Gtest => events.extend(gtest(line, open)),
        Framework::Catch2 => events.extend(catch2(line)),
        Framework::Doctest => events.extend(doctest(line)),
        Framework::Libtest => {
            let start = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."));
            let started = start.map(|(name, _)| name.trim_end_matches(" - should panic"));
            events.extend(started.map(Event::Started));
            events.extend(libtest(
                start.map_or(line, |(_, rest)| rest.trim()),
                started.unwrap_or(open),
            ));
        }
    }
    events
}

/// A mark need not start its line, as a case may print without a line break.
fn gtest<'a>(line: &'a str, open: &'a str) -> Option<Event<'a>> {
    let name_after = |mark: &str| line.split_once(mark)?.1.split([' ', ',']).next();
    let marks = [
        ("[       OK ] ", Verdict::Passed),
        ("[  SKIPPED ] ", Verdict::Skipped),
        ("[  FAILED  ] ", Verdict::Failed),
    ];
    if let Some(name) = name_after("[ RUN      ] ") {
        Some(Event::Started(name))
    } else if open.is_empty() && line.ends_with(": Failure") {
        Some(Event::StrayFailure)
    } else if line.starts_with("[==========] 0 tests") {
        Some(Event::NothingRan)
    } else if line.starts_with("[==========] ") {
        Some(Event::Summary)
    } else {
        let (_, verdict) = marks.into_iter().find(|(mark, _)| name_after(mark) == Some(open))?;
        Some(Event::Ended(open, verdict))
    }
}

/// The name in `0.001 s: NAME`, which Catch2 and doctest print when asked for durations.
fn timed(line: &str) -> Option<Event<'_>> {
    let (before, name) = line.split_once(" s: ")?;
    before.ends_with(|c: char| c.is_ascii_digit()).then_some(Event::Ended(name, Verdict::Passed))
}

fn catch2(line: &str) -> Option<Event<'_>> {
    match line {
        _ if line.ends_with(": FAILED:") => Some(Event::Remark(Verdict::Failed)),
        _ if line.ends_with(": SKIPPED:") => Some(Event::Remark(Verdict::Skipped)),
        _ if line.starts_with("test cases:") && !line.contains("as expected") => {
            let count = line.split('|').find_map(|part| part.trim().strip_suffix(" failed"));
            Some(Event::Failures(count.map_or(Some(0), |count| count.parse().ok())?))
        }
        "No tests ran" => Some(Event::NothingRan),
        _ => timed(line),
    }
}

fn doctest(line: &str) -> Option<Event<'_>> {
    let totals = line.strip_prefix("[doctest] test cases:").map(str::trim_start);
    match line {
        _ if line.contains(": ERROR: ") || line.contains(": FATAL ERROR: ") => {
            Some(Event::Remark(Verdict::Failed))
        }
        _ if line.contains("marking it as not failed") => Some(Event::Amended(Verdict::Passed)),
        _ if line.ends_with("arking it as failed!")
            || line.starts_with("Test case exceeded time limit") =>
        {
            Some(Event::Amended(Verdict::Failed))
        }
        _ if totals.is_some_and(|totals| totals.starts_with("0 ")) => Some(Event::NothingRan),
        _ => timed(line),
    }
}

fn libtest<'a>(line: &'a str, open: &'a str) -> Option<Event<'a>> {
    match line {
        "running 0 tests" => Some(Event::NothingRan),
        _ if line == "failures:" || line.starts_with("test result: ") => Some(Event::Summary),
        _ if line.ends_with("FAILED") => Some(Event::Ended(open, Verdict::Failed)),
        _ if line.ends_with("ok") => Some(Event::Ended(open, Verdict::Passed)),
        _ if line == "ignored" || line.starts_with("ignored, ") => {
            Some(Event::Ended(open, Verdict::Skipped))
        }
        _ => None,
    }
}
