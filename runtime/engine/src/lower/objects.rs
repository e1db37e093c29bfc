//! Decides how each object that is still in memory is laid out, and sums up how the kernel uses it.

use crate::code::{Copies, ObjectLayout, Sharing};
use crate::ir::{Action, Atomic, Function, MemoryScope, Object, Op, Space, Storage, Transfer};
use crate::variant::Variant;

/// The fields are those of `code::Tables`, but for the last two.
pub struct Objects {
    pub layouts: Vec<ObjectLayout>,
    pub looks_up_addresses: bool,
    pub untraced: Sharing,
    /// Whether the kernel can learn of what other threads write, through atomics or volatile loads.
    pub may_communicate: bool,
    /// For each of the function's objects, its index in `layouts`.
    pub numbers: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    is_accessed: bool,
    has_address: bool,
    has_atomics: bool,
    is_written: bool,
    /// The sizes of the accesses, as a bit set: each is a power of two.
    sizes: u8,
    /// The same, with each size cut down to the access's alignment.
    granules: u8,
    /// Some access is not an addition that could be tallied.
    is_observed: bool,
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
            let align = function[function[value].site].align.max(1) | memory.access.part;
            let is_tally = is_relaxed_addition(memory.transfer) && uses[value.index()] == 0;
            usage.is_accessed = true;
            usage.has_atomics |= memory.transfer.is_atomic();
            usage.is_written |= memory.transfer != Transfer::Load;
            usage.sizes |= memory.access.bytes;
            usage.granules |= 1 << (align | u32::from(memory.access.bytes)).trailing_zeros();
            usage.is_observed |= !is_tally;
            let polls = memory.access.is_volatile || (memory.transfer.is_atomic() && !is_tally);
            may_communicate |= polls && memory.access.space != Space::Local;
        }
        let looks_up_addresses = looks_up || untraced.is_accessed;
        let mut objects = Objects {
            layouts: Vec::new(),
            looks_up_addresses,
            may_communicate,
            untraced: untraced.sharing(),
            numbers: vec![None; usages.len()],
        };
        for (index, usage) in usages.into_iter().enumerate() {
            let object = Object(index as u32);
            let storage = function[object].storage;
            // A stored pointer can lead to any buffer or variable.
            let is_exposed = usage.has_address
                || matches!(storage, Storage::Argument(..) | Storage::Variable(_));
            let indirect = if is_exposed { untraced } else { Usage::default() };
            if !(usage.is_accessed || usage.has_address || indirect.is_accessed) {
                continue;
            }
            // Every access has the same size, and is aligned to it.
            let is_regular = !usage.has_address
                && usage.granules == usage.sizes
                && usage.sizes.is_power_of_two();
            let copies = match storage {
                Storage::Private(..) if is_regular && !variant.observes_accesses => {
                    Copies::Interleaved(usage.sizes)
                }
                Storage::Private(..) => Copies::PerLane,
                _ if variant.is_replicated(function, object) => Copies::PerGroup,
                _ => Copies::One,
            };
            objects.numbers[index] = Some(objects.layouts.len() as u32);
            objects.layouts.push(ObjectLayout {
                name: function[object].name.clone(),
                storage,
                copies,
                sharing: usage.sharing().and(indirect.sharing()),
                is_tally: !(usage.is_observed
                    || looks_up_addresses
                    || usage.has_address
                    || may_communicate
                    || variant.observes_accesses),
            });
        }
        objects
    }
}

/// An addition that orders nothing, and that no other device needs to see while the kernel runs.
fn is_relaxed_addition(transfer: Transfer) -> bool {
    let Transfer::Atomic(Atomic::Update(Op::Add32 | Op::Sub32), semantics) = transfer else {
        return false;
    };
    semantics.is_relaxed() && semantics.scope < MemoryScope::AllDevices
}
