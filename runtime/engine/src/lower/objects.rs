//! The objects that a variant still has in memory, and how each is laid out.

use crate::ir::{Action, Atomic, Function, Object, Op, Order, Space, Storage, Transfer};
use crate::variant::Variant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    One,
    /// One for each group of the batch.
    PerGroup,
    /// One for each lane, one after the other.
    PerLane,
    /// One for each lane, with the lanes' copies of each element side by side, like a register.
    /// Such an object has no address, and all its accesses have this size.
    Interleaved(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub object: Object,
    pub copies: Copies,
    pub sharing: Sharing,
    /// The kernel only adds to it, and nothing it does could tell when the additions happen.
    pub is_tally: bool,
}

/// What the race detector needs to know of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sharing {
    pub is_written: bool,
    pub has_atomics: bool,
    /// Every access's size and alignment is a multiple of this.
    pub granule: u8,
}

pub struct Objects {
    pub placed: Vec<Placed>,
    /// Whether some address has to be looked up among all that the launch can reach.
    pub follows_stored_pointers: bool,
    /// Whether the kernel can learn of what other threads write, through atomics.
    pub may_communicate: bool,
    pub behind_pointers: Sharing,
    numbers: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    is_kept: bool,
    has_address: bool,
    has_atomics: bool,
    is_written: bool,
    /// Each size is a power of two, so this is their set.
    sizes: u8,
    /// The same, with each size cut down to the access's alignment.
    granules: u8,
    is_observed: bool,
}

impl Sharing {
    /// For memory that is used in both ways.
    pub fn and(self, other: Sharing) -> Sharing {
        Sharing {
            is_written: self.is_written || other.is_written,
            has_atomics: self.has_atomics || other.has_atomics,
            granule: self.granule.min(other.granule),
        }
    }
}

impl Usage {
    fn sharing(self) -> Sharing {
        let granule = 1 << (self.granules | 8).trailing_zeros();
        Sharing { is_written: self.is_written, has_atomics: self.has_atomics, granule }
    }
}

impl Objects {
    pub fn new(function: &Function, variant: &Variant) -> Self {
        let uses = function.use_counts();
        let mut usages = vec![Usage::default(); function.objects.len()];
        let mut untraced = Usage::default();
        let (mut may_communicate, mut looks_up) = (false, false);
        for (inst, _) in function.insts.iter().zip(&uses).filter(|(_, uses)| **uses > 0) {
            if let Action::Address(object) = inst.action {
                usages[object.index()].has_address = true;
            }
        }
        for value in function.placed() {
            looks_up |= matches!(function[value].action, Action::Printf(_) | Action::SpaceOf);
            let Action::Memory(memory) = function[value].action else {
                continue;
            };
            let usage =
                memory.access.object.map_or(&mut untraced, |object| &mut usages[object.index()]);
            let relaxed = Order { acquire: false, release: false };
            let adds =
                [Op::Add32, Op::Sub32].map(|op| Transfer::Atomic(Atomic::Update(op), relaxed));
            let align = function[function[value].site].align.max(1) | memory.access.part;
            let is_tally = adds.contains(&memory.transfer) && uses[value.index()] == 0;
            usage.is_kept = true;
            usage.has_atomics |= memory.is_atomic();
            usage.is_written |= memory.transfer != Transfer::Load;
            usage.sizes |= memory.access.bytes;
            usage.granules |= 1 << (align | u32::from(memory.access.bytes)).trailing_zeros();
            usage.is_observed |= !is_tally;
            may_communicate |=
                memory.is_atomic() && !is_tally && memory.access.space != Space::Local;
        }
        let follows_stored_pointers = looks_up || untraced.is_kept;
        let mut objects = Objects {
            placed: Vec::new(),
            follows_stored_pointers,
            may_communicate,
            behind_pointers: untraced.sharing(),
            numbers: vec![None; usages.len()],
        };
        for (index, usage) in usages.into_iter().enumerate() {
            let object = Object(index as u32);
            let storage = function[object].storage;
            // A stored pointer can lead to any buffer or variable.
            let is_exposed = usage.has_address
                || matches!(storage, Storage::Argument(..) | Storage::Variable(_));
            let hidden = if is_exposed { untraced } else { Usage::default() };
            if !(usage.is_kept || usage.has_address || hidden.is_kept) {
                continue;
            }
            let is_regular = !usage.has_address
                && usage.granules == usage.sizes
                && usage.sizes.is_power_of_two();
            let copies = match storage {
                Storage::Private { .. } if is_regular && !variant.is_watched => {
                    Copies::Interleaved(usage.sizes)
                }
                Storage::Private { .. } => Copies::PerLane,
                _ if variant.is_replicated(function, object) => Copies::PerGroup,
                _ => Copies::One,
            };
            objects.numbers[index] = Some(objects.placed.len() as u32);
            objects.placed.push(Placed {
                object,
                copies,
                sharing: usage.sharing().and(hidden.sharing()),
                is_tally: !(usage.is_observed
                    || follows_stored_pointers
                    || usage.has_address
                    || may_communicate),
            });
        }
        objects
    }

    /// The object's index in `placed`.
    pub fn number(&self, object: Object) -> Option<u32> {
        self.numbers[object.index()]
    }
}
