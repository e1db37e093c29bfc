//! Splits checks among the machines of a CI matrix, each of which works out the same split.

use super::Unit;
use crate::error::{Error, Result};
use crate::files;
use camino::Utf8PathBuf;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let numbers = numbers.filter(|(index, count)| (1..=*count).contains(index));
        numbers.map(|(index, count)| Shard { index, count }).ok_or("write I/N, with I from 1 to N")
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Durations {
    Report { checks: Vec<Timed> },
    ByName(BTreeMap<String, f64>),
}

#[derive(Deserialize)]
struct Timed {
    check: String,
    seconds: f64,
}

fn read_durations(paths: &[Utf8PathBuf]) -> Result<BTreeMap<String, f64>> {
    let mut seconds = BTreeMap::new();
    for path in paths {
        let text = files::read_text(path).map_err(|error| Error::usage(error.message))?;
        let unreadable = |_| {
            Error::usage(format_args!(
                "{path} is neither a --json report nor a JSON object of names and seconds"
            ))
        };
        let timed = match serde_json::from_str(&text).map_err(unreadable)? {
            Durations::Report { checks } => {
                checks.into_iter().map(|timed| (timed.check, timed.seconds)).collect()
            }
            Durations::ByName(by_name) => Vec::from_iter(by_name),
        };
        timed.into_iter().for_each(|(name, time)| *seconds.entry(name).or_default() += time);
    }
    Ok(seconds)
}

impl Shard {
    /// Deals out the checks and cases, longest first, each to the shard with the least so far.
    pub fn take(self, units: Vec<Unit>, durations: &[Utf8PathBuf]) -> Result<Vec<Unit>> {
        let seconds = read_durations(durations)?;
        let usual = if seconds.is_empty() {
            1.0
        } else {
            seconds.values().sum::<f64>() / seconds.len() as f64
        };
        let weigh = |unit: Unit| (seconds.get(&unit.name).unwrap_or(&usual).max(1e-3), unit);
        let mut weighted: Vec<_> = units.into_iter().map(weigh).collect();
        // By name too, as a program may list its cases in another order on each machine.
        weighted.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let mut loads = vec![0.0_f64; self.count.min(weighted.len())];
        let mut ours = Vec::new();
        for (weight, unit) in weighted {
            let lightest =
                (0..loads.len()).min_by(|a, b| loads[*a].total_cmp(&loads[*b])).unwrap_or(0);
            loads[lightest] += weight;
            ours.extend((lightest + 1 == self.index).then_some(unit));
        }
        Ok(ours)
    }
}
