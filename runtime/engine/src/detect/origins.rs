//! Works out where an undefined value came from.
//!
//! Nothing is carried along with the value. Instead each source notes when it gives a lane an undefined
//! one, which is rare. At a use, `Flows` says which sources could be behind it, and the one that did
//! so last is taken.

use super::faults;
use crate::code::{Fault, Sink, Site, Source};
use crate::execute::{FindingKey, Machine, describe_region};
use cacl_protocol::{Finding, Kind, Note, WorkItem};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// How many variables a note names, where it can't tell which one it was.
const MAX_NAMES: usize = 3;

#[derive(Clone)]
pub enum Origin {
    Variables(Rc<[Arc<str>]>),
    /// The load at this site read a part of a region that was never written.
    Memory(Site, usize),
    /// The same for the image that is this argument.
    Image(Site, usize),
    Fault(Site, Fault, [u64; 2], WorkItem),
}

#[derive(Default)]
pub struct Origins {
    clock: u64,
    /// For each source and lane of this batch: when it last gave an undefined value, and why.
    latest: FxHashMap<Site, Vec<Option<(u64, Origin)>>>,
    /// For the undefined values that were stored in this batch, by address.
    stored: BTreeMap<usize, Origin>,
    candidates: FxHashMap<Sink, Candidates>,
}

/// The sources that can reach a sink.
struct Candidates {
    sites: Vec<Site>,
    variables: Rc<[Arc<str>]>,
}

impl Origins {
    pub fn start_batch(&mut self) {
        self.latest.clear();
        self.stored.clear();
    }

    pub fn note(&mut self, site: Site, lane: usize, origin: Origin) {
        let lanes = self.latest.entry(site).or_default();
        lanes.resize(lanes.len().max(lane + 1), None);
        self.clock += 1;
        lanes[lane] = Some((self.clock, origin));
    }

    pub fn store(&mut self, address: usize, origin: Origin) {
        self.stored.insert(address, origin);
    }

    pub fn stored_in(&self, addresses: Range<usize>) -> Option<Origin> {
        self.stored.range(addresses).next().map(|(_, origin)| origin.clone())
    }

    pub fn forget(&mut self, addresses: Range<usize>) {
        self.stored.extract_if(addresses, |_, _| true).for_each(drop);
    }

    pub fn find(&mut self, machine: &Machine, sink: Sink, lane: usize) -> Origin {
        let Candidates { sites, variables } = self.candidates.entry(sink).or_insert_with(|| {
            let (mut sites, mut variables) = (Vec::new(), Vec::new());
            for source in machine.job.tables.flows.sources(sink) {
                match source {
                    Source::Site(site) => sites.push(site),
                    Source::Variable(name) => variables.push(name),
                }
            }
            Candidates { sites, variables: variables.into() }
        });
        let sources = || sites.iter().filter_map(|site| self.latest.get(site));
        let own = sources().filter_map(|lanes| lanes.get(lane)?.as_ref()).max_by_key(|it| it.0);
        // A collective function passes values between lanes.
        let others = || sources().flatten().flatten().next().filter(|_| variables.is_empty());
        own.or_else(others).map_or_else(|| Origin::Variables(variables.clone()), |it| it.1.clone())
    }
}

impl Origin {
    /// Reports that a lane uses the value at `site`. `uninitialised` words that use, for a value that
    /// was never set. Of the scalars of one vector, just one `counts`.
    pub fn report(
        &self,
        machine: &mut Machine,
        site: Site,
        lane: usize,
        counts: bool,
        uninitialised: impl FnOnce(&Machine) -> Finding,
    ) {
        let Origin::Fault(cause, fault, numbers, work_item) = *self else {
            if machine.job.launch.detect.contains(Kind::Uninitialised) {
                machine.report(
                    FindingKey::new(Kind::Uninitialised, site),
                    lane,
                    counts,
                    |machine| Finding { notes: self.notes(machine), ..uninitialised(machine) },
                );
            }
            return;
        };
        let kind = faults::kind_of(fault);
        machine.report(FindingKey::new(kind, cause), lane, counts, |machine| {
            let place = Some(machine.job.tables.place(site));
            let note = Note { message: "the result is used here".into(), place, work_item: None };
            let finding = Finding::new(kind, faults::describe(fault, numbers));
            Finding { work_item: Some(work_item), notes: vec![note], ..finding }
        });
    }

    fn notes(&self, machine: &Machine) -> Vec<Note> {
        let (site, what, start) = match *self {
            Origin::Memory(site, number) => {
                (site, describe_region(machine, number), Some(machine.regions.all[number].start))
            }
            Origin::Image(site, argument) => {
                let what = format!("image `{}`", machine.job.argument_name(argument));
                (site, what, machine.job.image(argument).map(|image| image.data))
            }
            Origin::Variables(ref names) => return variables_note(names).into_iter().collect(),
            Origin::Fault(..) => return Vec::new(),
        };
        let message =
            format!("the value was read here, from a part of {what} that was never written");
        let read = Note { message, place: Some(machine.job.tables.place(site)), work_item: None };
        let shadow = start.and_then(|start| machine.job.launch.shadow_at(start));
        [read].into_iter().chain(shadow.and_then(|it| (it.creation)())).collect()
    }
}

fn variables_note(names: &[Arc<str>]) -> Option<Note> {
    let names = names.iter().filter(|name| !name.is_empty()).take(MAX_NAMES);
    let describe = |name: &Arc<str>| match &**name {
        // This is clang's name for where a function keeps its result.
        "retval" => "a function that returns nothing on some path".to_owned(),
        name => format!("the variable `{name}`, which was not set"),
    };
    let names: Vec<_> = names.map(describe).collect();
    let message = format!("the value comes from {}", names.join(", or from "));
    (!names.is_empty()).then_some(Note { message, place: None, work_item: None })
}
