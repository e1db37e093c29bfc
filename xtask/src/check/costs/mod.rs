//! What kernels would cost on a GPU, added up for each kernel and each line of the project's files.

mod budget;
mod hints;
mod stats_file;
mod summary;

pub use budget::overruns;
pub use hints::Hint;
pub use stats_file::stats_file;
pub use summary::{Column, summary, worst_lines};

use super::tracer::Tracer;
use cacl_protocol::costs::{Cost, KernelCosts, Metric};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub struct Counts([u64; Metric::ALL.len()]);

impl Default for Counts {
    fn default() -> Self {
        Counts([0; _])
    }
}

impl std::ops::Index<Metric> for Counts {
    type Output = u64;

    fn index(&self, metric: Metric) -> &u64 {
        &self.0[metric as usize]
    }
}

impl Counts {
    fn add(&mut self, metric: Metric, count: u64) {
        self.0[metric as usize] = self[metric].saturating_add(count);
    }

    pub fn merge(&mut self, other: &Counts) {
        other.all().for_each(|(metric, count)| self.add(metric, count));
    }

    pub fn all(&self) -> impl Iterator<Item = (Metric, u64)> + use<> {
        Metric::ALL.iter().copied().zip(self.0)
    }

    /// `None` if the divisor is zero.
    fn per(&self, count: u64, divisor: Metric) -> Option<f64> {
        (self[divisor] > 0).then(|| count as f64 / self[divisor] as f64)
    }

    /// The share of the lanes that took part in their sub-group's operations, if there were any.
    pub fn active_share(&self) -> Option<f64> {
        let (active, idle) = (self[Metric::Operations] as f64, self[Metric::IdleLanes] as f64);
        (active > 0.0).then(|| active / (active + idle))
    }

    pub fn segments_per_request(&self) -> Option<f64> {
        self.per(self[Metric::GlobalSegments], Metric::GlobalRequests)
    }
}

/// Kernels of one name are added together, even if they are from different programs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kernel {
    pub name: String,
    pub sub_group_size: u32,
}

#[derive(Clone, Default)]
pub struct Breakdown {
    /// This includes the costs that belong to no known line.
    pub total: Counts,
    /// By file and line.
    pub lines: BTreeMap<(PathBuf, u32), Counts>,
}

#[derive(Clone, Default)]
pub struct Costs {
    pub kernels: BTreeMap<Kernel, Breakdown>,
}

impl Costs {
    /// `later` has what further launches added to each of the report's costs.
    pub fn add<'a>(
        &mut self,
        report: &'a KernelCosts,
        mut later: impl Iterator<Item = u64>,
        tracer: &mut Tracer<'a>,
    ) {
        let kernel = Kernel { name: report.kernel.clone(), sub_group_size: report.sub_group_size };
        let Breakdown { total, lines } = self.kernels.entry(kernel).or_default();
        for Cost(position, metric, first) in &report.costs {
            let count = first.saturating_add(later.next().unwrap_or(0));
            total.add(*metric, count);
            let name = position.file.as_deref().filter(|_| position.line > 0);
            if let Some(at) = name.and_then(|it| tracer.find(it, position.line, position.column)) {
                lines.entry((at.file, at.line)).or_default().add(*metric, count);
            }
        }
    }

    pub fn merge(&mut self, other: &Costs) {
        for (kernel, more) in &other.kernels {
            let Breakdown { total, lines } = self.kernels.entry(kernel.clone()).or_default();
            total.merge(&more.total);
            for (line, counts) in &more.lines {
                lines.entry(line.clone()).or_default().merge(counts);
            }
        }
    }

    /// Those with the most operations first.
    pub fn busiest_kernels(&self) -> Vec<(&Kernel, &Breakdown)> {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by_key(|(_, costs)| std::cmp::Reverse(costs.total[Metric::Operations]));
        kernels
    }
}
