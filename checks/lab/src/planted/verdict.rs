//! Whether a tool found a planted bug, and kept quiet about its twin.

use super::cases::Case;
use crate::driver::Finished;
use cacl_protocol::Kind;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Found,
    WrongLine,
    Missed,
    FalseAlarm,
    CannotRun,
}

impl Verdict {
    pub fn of_cacl(case: &Case, [bug, twin]: &[Finished; 2]) -> Self {
        let relevant: Vec<_> = bug.findings.iter().filter(|f| f.kind == case.kind).collect();
        let places = relevant.iter().flat_map(|finding| {
            let notes = finding.notes.iter().map(|note| &note.place);
            notes.chain([&finding.place]).flatten()
        });
        let lines: Vec<_> = places.filter(|it| !it.is_in_host()).map(|it| it.line).collect();
        match () {
            _ if bug.succeeded().and(twin.succeeded()).is_err() => Verdict::CannotRun,
            _ if !twin.findings.is_empty() => Verdict::FalseAlarm,
            _ if relevant.is_empty() => Verdict::Missed,
            _ => Self::by_lines(case, &lines),
        }
    }

    /// Oclgrind prints each error as a headline, and indented details with `At line N`.
    pub fn of_oclgrind(case: &Case, [bug, twin]: &[Finished; 2]) -> Self {
        let headlines = |kind| match kind {
            Kind::OutOfBounds | Kind::Released => {
                &["Invalid read", "Invalid write", "exceeds static"][..]
            }
            Kind::Divergence => &["divergence"],
            Kind::Misaligned => &["not aligned"],
            Kind::Access => &["read-only", "write-only"],
            Kind::Mapped => &["mapped"],
            Kind::Race | Kind::SameValueRace => &["data race"],
            Kind::Uninitialised => &["ninitialized"],
            Kind::ApiError => &["OpenCL runtime error"],
            Kind::AsyncCopy => &["divergence", "wait event", "without waiting"],
            Kind::Leak | Kind::Arithmetic | Kind::SignedOverflow | Kind::Nan => &[],
            Kind::CommandRace | Kind::ArrayIndex => &[],
        };
        let (mut is_relevant, mut is_reported, mut lines) = (false, false, Vec::new());
        for line in bug.stderr.lines().filter(|line| !line.trim().is_empty()) {
            if !line.starts_with(char::is_whitespace) {
                is_relevant = headlines(case.kind).iter().any(|part| line.contains(part));
                is_reported |= is_relevant;
            } else if let Some(rest) = line.trim().strip_prefix("At line ").filter(|_| is_relevant)
            {
                lines.extend(rest.split(' ').next().and_then(|n| n.parse::<u32>().ok()));
            }
        }
        match () {
            _ if twin.succeeded().is_err() || twin.stderr.contains("FATAL ERROR") => {
                Verdict::CannotRun
            }
            _ if twin.stderr.contains("\tKernel: ") => Verdict::FalseAlarm,
            _ if !is_reported => Verdict::Missed,
            _ => Self::by_lines(case, &lines),
        }
    }

    fn by_lines(case: &Case, shown: &[u32]) -> Self {
        let is_shown = |line| shown.contains(line);
        match case.lines.iter().all(is_shown) || case.alternatives.iter().any(is_shown) {
            true => Verdict::Found,
            false => Verdict::WrongLine,
        }
    }

    pub fn is_right(self) -> bool {
        self == Verdict::Found
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Found => "found",
            Verdict::WrongLine => "wrong line",
            Verdict::Missed => "missed",
            Verdict::FalseAlarm => "false alarm",
            Verdict::CannotRun => "can't run",
        })
    }
}
