//! Finds sums of products of loads, as in `sum += a[i + k] * b[j + k]`, and puts the instructions of each
//! next to one another, so that they can become one step.
//!
//! ```text
//! %a = Memory                             %x = Fma32 %a, %r, %sum
//! %b = Memory(displacement=4)             %y = Fma32 %b, %s, %x
//! ```
//!
//! A load that several sums share is repeated for each, because reading it again costs less than a register.

use crate::analyse::{Strides, Uniformity, distance, is_plain_load};
use crate::ir::{Action, Function, Op, Storage, Value};
use crate::variant::Variant;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far an instruction may move. Moving it further would keep its operands alive for too long.
const REACH: usize = 256;
const MAX_PRODUCTS: usize = 8;
/// In a shorter sum, checking a shared load once more would cost more than it saves.
const LONG: usize = 4;

pub struct Sum {
    /// The multiply-adds, each of which adds to the one before.
    pub products: Vec<Value>,
    /// Whether the first and the second factors are loads of the sum. Those precede their multiply-add.
    pub has_loads: [bool; 2],
}

/// Gives each sum by its first instruction.
pub fn find_sums(
    function: &mut Function,
    uniformity: &Uniformity,
    variant: &Variant,
) -> FxHashMap<Value, Sum> {
    let (mut uses, strides) = (function.use_counts(), Strides::new(function, variant));
    let mut sums = FxHashMap::default();
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let finder = Finder::new(function, uniformity, &strides, &uses, &insts);
        let mut by_last: FxHashMap<Value, Sum> = finder.sums(&insts);
        let mut moved = FxHashSet::from_iter(by_last.values().flat_map(|sum| sum.products.clone()));
        let mut placed = Vec::with_capacity(insts.len());
        for value in insts {
            let Some(sum) = by_last.remove(&value) else {
                placed.extend((!moved.contains(&value)).then_some(value));
                continue;
            };
            let start = placed.len();
            for &product in &sum.products {
                for side in (0..2).filter(|&side| sum.has_loads[side]) {
                    let load = function[product].args[side];
                    uses[load.index()] -= 1;
                    moved.extend((uses[load.index()] == 0).then_some(load));
                    let copy = function[load].clone();
                    function[product].args[side] =
                        function.add(copy.action, &copy.args, copy.width, copy.site);
                    placed.push(function[product].args[side]);
                }
                placed.push(product);
            }
            sums.insert(placed[start], sum);
        }
        // A load is gone once all its users have copies of it.
        placed.retain(|value| {
            !(moved.contains(value) && matches!(function[*value].action, Action::Memory(_)))
        });
        function[block].insts = placed;
        uses.resize(function.insts.len(), 1);
    }
    sums
}

/// Looks at one block.
struct Finder<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    strides: &'a Strides,
    uses: &'a [u32],
    /// Each instruction's place, and how many before it may change memory. Bundles are not here,
    /// because they have to stay as they are.
    places: FxHashMap<Value, (usize, usize)>,
}

impl<'a> Finder<'a> {
    fn new(
        function: &'a Function,
        uniformity: &'a Uniformity,
        strides: &'a Strides,
        uses: &'a [u32],
        insts: &[Value],
    ) -> Self {
        let (mut places, mut changes, mut bundle_end) = (FxHashMap::default(), 0, 0);
        for (place, &value) in insts.iter().enumerate() {
            changes += usize::from(!function[value].action.keeps_memory());
            bundle_end = bundle_end.max(place + function[value].action.bundle());
            places.extend((place >= bundle_end).then_some((value, (place, changes))));
        }
        Finder { function, uniformity, strides, uses, places }
    }

    /// Each by its last multiply-add.
    fn sums(&self, insts: &[Value]) -> FxHashMap<Value, Sum> {
        let mut open = FxHashMap::<Value, Vec<Value>>::default();
        for &value in insts {
            let inst = &self.function[value];
            if let (Action::Op(Op::Fma32 | Op::Fma64), &[_, _, addend]) =
                (inst.action, &inst.args[..])
                && self.uniformity.is_varying(addend)
            {
                let goes_on = self.uses[addend.index()] == 1
                    && open.get(&addend).is_some_and(|products| self.continues(products, value));
                let mut products =
                    goes_on.then(|| open.remove(&addend)).flatten().unwrap_or_default();
                products.push(value);
                open.insert(value, products);
            }
        }
        let finish = |(last, products): (Value, Vec<Value>)| {
            let has_loads = [0, 1].map(|side| self.takes_loads(&products, side));
            has_loads.contains(&true).then_some((last, Sum { products, has_loads }))
        };
        open.into_iter().filter_map(finish).collect()
    }

    fn can_move(&self, value: Value, to: Value) -> bool {
        let (to, changes) = self.places[&to];
        self.places
            .get(&value)
            .is_some_and(|&(from, before)| before == changes && to - from <= REACH)
    }

    /// The product's factor, if that is a load which can move to `end`.
    fn load(&self, product: Value, side: usize, end: Value) -> Option<Value> {
        let (load, bytes) =
            (self.function[product].args[side], self.function[product].width.bytes());
        (is_plain_load(self.function, load, bytes) && self.can_move(load, end)).then_some(load)
    }

    /// Whether each factor of `next` is like the first product's: a load a little further on, or a register.
    fn continues(&self, products: &[Value], next: Value) -> bool {
        let first = products[0];
        let is_alike =
            |side: usize| match (self.load(first, side, first), self.load(next, side, next)) {
                (Some(load), Some(later)) => {
                    self.can_move(load, next)
                        && !self.is_private(load)
                        && distance(self.function, load, later).is_some()
                }
                (None, None) => {
                    let is_varying = |product: Value| {
                        self.uniformity.is_varying(self.function[product].args[side])
                    };
                    is_varying(first) == is_varying(next)
                }
                _ => false,
            };
        products.len() < MAX_PRODUCTS && self.can_move(first, next) && is_alike(0) && is_alike(1)
    }

    /// A private object may be interleaved, and its elements are then not as far apart as their offsets.
    fn is_private(&self, load: Value) -> bool {
        let Action::Memory(op) = self.function[load].action else { return false };
        op.access
            .object
            .is_some_and(|object| matches!(self.function[object].storage, Storage::Private(..)))
    }

    fn takes_loads(&self, products: &[Value], side: usize) -> bool {
        let last = products[products.len() - 1];
        products.iter().all(|&product| {
            self.load(product, side, last).is_some_and(|load| {
                // A repeated load has to be cheap, which one that turns out to be a gather is not.
                let bytes = self.function[load].width.bytes() as u64;
                self.uses[load.index()] == 1
                    || (products.len() >= LONG
                        && self.strides.are_within(self.function, load, bytes))
            })
        })
    }
}
