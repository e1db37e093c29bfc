//! Which values each value was computed from, as the source had it. A run only learns *that* a value
//! is undefined. A finding then walks this graph back to what may have made it so.

use super::{Args, Site, Use, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Flows {
    /// By `Value`, as they were numbered before the variant was optimised.
    pub values: Vec<Flow>,
    pub sinks: FxHashMap<Sink, Vec<Value>>,
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub inputs: Args,
    pub source: Option<Source>,
}

/// Where an undefined value can start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A private variable that is no longer in memory, by name.
    Variable(Arc<str>),
    /// A load, or an operation whose result can be undefined.
    Site(Site),
}

/// Where an undefined value can end up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    Use(Site, Use),
    Store(Site),
}

impl Flows {
    /// The sources that can reach the sink through registers.
    pub fn sources(&self, sink: Sink) -> Vec<Source> {
        let mut pending = self.sinks.get(&sink).cloned().unwrap_or_default();
        let (mut visited, mut known) = (FxHashSet::default(), FxHashSet::default());
        let mut sources = Vec::new();
        while let Some(value) = pending.pop() {
            if visited.insert(value) {
                let Flow { inputs, source } = &self.values[value.index()];
                sources.extend(source.iter().filter(|&it| known.insert(it)).cloned());
                pending.extend(inputs);
            }
        }
        sources
    }
}
