//! Holds a job's costs against its check's budgets.

use super::{Breakdown, Costs, Counts};
use crate::check::Job;
use crate::manifest::Budget;
use crate::text;
use cacl_protocol::costs::Metric;

/// The reasons to fail. Other vendors' drivers count nothing, and so pass.
pub fn overruns(job: &Job<'_>, costs: &Costs) -> Vec<String> {
    let budgets = job.planned.check.settings.budgets.iter().filter(|_| job.is_on_runtime);
    budgets.flat_map(|budget| overruns_of(budget, job, costs)).collect()
}

fn overruns_of(budget: &Budget, job: &Job<'_>, costs: &Costs) -> Vec<String> {
    let kernels = costs.kernels.iter();
    let covered =
        kernels.filter(|(it, _)| budget.kernel.as_ref().is_none_or(|name| *name == it.name));
    let covered: Vec<&Breakdown> = covered.map(|(_, costs)| costs).collect();
    let subject = match &budget.kernel {
        // A misspelt name must not pass for ever. But one case of many need not launch the kernel.
        Some(name) if covered.is_empty() && job.is_check && job.case.is_none() => {
            let advice = text::suggest(name, costs.kernels.keys().map(|it| it.name.as_str()));
            let advice = advice.map_or(String::new(), |advice| format!(" ({advice})"));
            return vec![format!("kernel `{name}` has a budget, but was not launched{advice}")];
        }
        Some(name) => format!("kernel `{name}` has"),
        None => "its kernels have".into(),
    };
    let mut total = Counts::default();
    covered.iter().for_each(|costs| total.merge(&costs.total));
    let blame = |metric: Metric, words: &str| {
        let lines = covered.iter().flat_map(|costs| &costs.lines).filter(|it| it.1[metric] > 0);
        lines.max_by_key(|(_, counts)| counts[metric]).map_or(String::new(), |((file, line), _)| {
            format!(" ({words} at {}:{line})", job.sources.show(file))
        })
    };

    let mut reasons = Vec::new();
    for &(metric, limit) in budget.limits.iter().filter(|(metric, limit)| total[*metric] > *limit) {
        let (count, name, place) = (total[metric], metric.name(), blame(metric, "most"));
        reasons.push(format!("{subject} {count} {name}, and the budget is {limit}{place}"));
    }
    if let (Some(share), Some(least)) = (total.active_share(), budget.min_active_share)
        && share < least
    {
        // Rounded down, so that it never looks equal to the limit.
        let (share, place) = ((share * 1e4).floor() / 1e4, blame(Metric::IdleLanes, "most idle"));
        reasons.push(format!(
            "{subject} an active share of {share}, and min-active-share is {least}{place}"
        ));
    }
    reasons
}
