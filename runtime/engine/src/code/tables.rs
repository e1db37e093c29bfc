//! What the executor needs to know of a variant besides its steps.

use super::{Flows, PrintfArg, Site, SiteData, Storage};
use crate::variant::Variant;
use cacl_builtins::lanes::ScalarLink;
use cacl_protocol::Place;
use std::ops::Range;
use std::sync::Arc;

pub struct Tables {
    pub variant: Variant,
    /// The objects that are still in memory after optimisation.
    pub objects: Vec<ObjectLayout>,
    /// Whether some address has to be looked up among all the memory that the launch can reach.
    pub looks_up_addresses: bool,
    /// How the accesses whose object is known only at run time use memory.
    pub untraced: Sharing,
    /// It has barriers or collectives of sub-groups, so the lanes of one must never part.
    pub uses_sub_groups: bool,
    pub sites: Vec<SiteData>,
    pub printfs: Vec<Vec<PrintfArg>>,
    pub formulas: Vec<Formula>,
    pub flows: Flows,
    /// Where each block starts in the source, if that is known.
    pub block_sites: Vec<Option<Site>>,
    /// Inner loops come before the loops around them.
    pub loops: Vec<LoopLayout>,
}

pub struct LoopLayout {
    pub blocks: Range<u32>,
    /// The test that ends it.
    pub site: Option<Site>,
    /// It ends when it sees a change in memory, as a spin lock does.
    pub waits_for_memory: bool,
}

impl Tables {
    pub fn site(&self, site: Site) -> &SiteData {
        &self.sites[site.index()]
    }

    /// The site's place, with the chain of calls that leads there.
    pub fn place(&self, site: Site) -> Place {
        let calls = std::iter::successors(self.site(site).caller, |&call| self.site(call).caller);
        Place {
            callers: calls.map(|call| self.site(call).place()).collect(),
            ..self.site(site).place()
        }
    }
}

#[derive(Clone, Debug)]
pub struct ObjectLayout {
    /// The name in the source, or empty.
    pub name: Arc<str>,
    pub storage: Storage,
    pub copies: Copies,
    pub sharing: Sharing,
    /// The kernel only adds to it, and nothing in the kernel could tell when the additions happen.
    pub is_tally: bool,
}

/// How many copies of an object a batch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    One,
    PerGroup,
    /// One for each lane, one after the other.
    PerLane,
    /// One for each lane, with the lanes' copies of each element side by side, like a register.
    /// Such an object has no address, and all its accesses have this size.
    Interleaved(u8),
}

/// How the kernel uses an object, which decides how much the race detector must remember.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sharing {
    pub is_written: bool,
    pub has_atomics: bool,
    /// Every access's size and alignment is a multiple of this.
    pub granule: u8,
}

impl Sharing {
    /// The sharing of memory that is used both as `self` and as `other` says.
    pub fn and(self, other: Sharing) -> Sharing {
        Sharing {
            is_written: self.is_written || other.is_written,
            has_atomics: self.has_atomics || other.has_atomics,
            granule: self.granule.min(other.granule),
        }
    }
}

/// What an `Atomic::Apply` computes.
pub struct Formula {
    /// They start with the old value held.
    pub links: Vec<ScalarLink>,
    /// The links' register file as it starts. The old value goes first, and then the operands.
    pub words: Vec<u64>,
    pub operands: usize,
    /// The word that has the new value in the end.
    pub result: usize,
}
