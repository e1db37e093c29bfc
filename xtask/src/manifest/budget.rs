//! A check's `budget`: limits on what its kernels would cost on a GPU.

use super::reader::Value;
use crate::error::Result;
use cacl_protocol::costs::Metric;

#[derive(Clone)]
pub struct Budget {
    /// Without one, the limits are on all the check's kernels together.
    pub kernel: Option<String>,
    /// The most that each count may be.
    pub limits: Vec<(Metric, u64)>,
    pub min_active_share: Option<f64>,
}

impl Budget {
    pub fn read(value: Value<'_>) -> Result<Self> {
        let table = value.table()?;
        let kernel = table.optional("kernel", Value::text)?;
        let mut limits = Vec::new();
        for &metric in Metric::ALL {
            limits.extend(table.optional(metric.name(), Value::integer)?.map(|it| (metric, it)));
        }
        let min_active_share = table.optional("min-active-share", share)?;
        table.finish()?;
        if limits.is_empty() && min_active_share.is_none() {
            return Err(value.at().error("a budget needs a limit, such as `bank-conflicts = 0`"));
        }
        Ok(Budget { kernel, limits, min_active_share })
    }
}

fn share(value: Value<'_>) -> Result<f64> {
    let share = value.scalar()?.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| value.at().error("this must be a number from 0 to 1, such as 0.9"))
}
