//! The JSON report. Its fields may grow, and `format` rises only if one changes its meaning.

use super::Totals;
use crate::check::{Attempt, Job, Outcome};
use serde_json::json;

pub fn json(project: &str, jobs: &[Job<'_>], outcomes: &[Outcome]) -> String {
    let entry = |(job, outcome): (&Job<'_>, &Outcome)| {
        let retried = outcome.retried.iter().map(
            |Attempt { status, reason, log, findings, stalls, .. }| {
                json!({
                    "status": status,
                    "reason": reason,
                    "log": log,
                    "findings": findings,
                    "stalls": stalls,
                })
            },
        );
        json!({
            "name": job.name(),
            "check": job.unit_name(),
            "link": job.project.manifest.link.name(),
            "status": outcome.last.status,
            "reason": outcome.last.reason,
            "seconds": outcome.time().as_secs_f64(),
            "command": job.argv,
            "reproduce": job.reproduce(),
            "launches": outcome.last.launches,
            "log": outcome.last.log,
            "findings": outcome.last.findings,
            "stalls": outcome.last.stalls,
            "retried": retried.collect::<Vec<_>>(),
        })
    };
    let checks: Vec<_> = jobs.iter().zip(outcomes).map(entry).collect();
    format!(
        "{:#}\n",
        json!({ "format": 1, "project": project, "totals": Totals::of(outcomes), "checks": checks })
    )
}
