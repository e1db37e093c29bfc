//! Register allocation by linear scan. It uses few registers, so that they stay in the cache, and
//! coalesces a phi with its operands where it can, so that no move is needed.

use super::lifetimes::{FOREVER, Lifetimes, Point};
use crate::analyse::{Loops, Uniformity};
use crate::ir::{Action, Function, Value, Width};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Uniform,
    /// These four hold a value for each lane, of 8, 16, 32 and 64 bits.
    Byte,
    Short,
    Narrow,
    Wide,
    /// A bit for each lane.
    Signs,
    Pattern,
}

pub const CLASSES: usize = Class::Pattern as usize + 1;

pub struct Registers {
    /// Each value's class and its number in that class. Values that nothing reads have none.
    pub assigned: Vec<Option<(Class, u32)>>,
    pub counts: [u32; CLASSES],
}

impl Registers {
    /// The value's register, as the printed IR shows it.
    pub fn describe(&self, value: Value) -> Option<String> {
        self.assigned[value.index()]
            .map(|(class, number)| format!("{class:?} {number}").to_lowercase())
    }

    pub fn bytes_per_lane(&self) -> usize {
        let [_, bytes, shorts, narrow, wide, _, patterns] = self.counts.map(|count| count as usize);
        bytes + 2 * shorts + 4 * narrow + 8 * wide + 2 * patterns
    }
}

/// A union-find of the values that share a register, with the spans in which any of them is live.
struct Groups {
    leader: Vec<Value>,
    spans: Vec<BTreeMap<Point, Point>>,
    classes: Vec<Option<Class>>,
}

pub fn allocate(function: &Function, loops: &Loops, uniformity: &Uniformity) -> Registers {
    let lifetimes = Lifetimes::new(function, loops, uniformity);
    let class = |(index, uses): (usize, u32)| {
        let inst = &function.insts[index];
        (uses > 0 && inst.action != Action::Absent).then(|| {
            match (inst.action, uniformity.is_varying(Value(index as u32)), inst.width) {
                (Action::Pattern(_), ..) => Class::Pattern,
                (Action::Signs, ..) => Class::Signs,
                (_, false, _) => Class::Uniform,
                (_, _, Width::W8) => Class::Byte,
                (_, _, Width::W16) => Class::Short,
                (_, _, Width::W32) => Class::Narrow,
                (_, _, Width::W64) => Class::Wide,
            }
        })
    };
    let classes: Vec<_> = function.use_counts().into_iter().enumerate().map(class).collect();
    let spans = classes
        .iter()
        .zip(&lifetimes.spans)
        .map(|(class, &span)| class.map(|_| span).into_iter().collect());
    let mut groups = Groups {
        leader: (0..classes.len() as u32).map(Value).collect(),
        spans: spans.collect(),
        classes,
    };
    for each in &loops.all {
        let rewritten = lifetimes.arrival(loops, uniformity, each.latch, each.header);
        for phi in function
            .phis(each.header)
            .into_iter()
            .filter(|phi| lifetimes.spans[phi.index()].1 < rewritten)
        {
            groups.spans[phi.index()].insert(rewritten, rewritten);
        }
    }
    coalesce(function, loops, uniformity, &lifetimes, &mut groups);
    scan(&mut groups)
}

/// Merges phis with their operands. The moves that would run most often are tried first.
fn coalesce(
    function: &Function,
    loops: &Loops,
    uniformity: &Uniformity,
    lifetimes: &Lifetimes,
    groups: &mut Groups,
) {
    for &block in loops.order.iter().filter(|&&block| !loops.is_header(block)) {
        let preds = &function[block].preds;
        let arrival = |(edge, &pred)| (lifetimes.arrival(loops, uniformity, pred, block), edge);
        let mut edges: Vec<(Point, usize)> = preds.iter().enumerate().map(arrival).collect();
        edges.sort_unstable();
        for phi in function.phis(block) {
            let arg = function[phi].args[edges[0].1];
            if !groups.merge(phi, arg)
                && let [(first, edge), (second, _), ..] = edges[..]
                && loops.between(preds[edge], block).next().is_none()
            {
                let arg_end = lifetimes.spans[arg.index()].1;
                groups.continue_in_place(phi, (arg, arg_end), first, second);
            }
        }
    }
    for is_back in [true, false] {
        for each in &loops.all {
            let edge =
                function.pred_index(each.header, if is_back { each.latch } else { each.preheader });
            for phi in function.phis(each.header) {
                groups.merge(phi, function[phi].args[edge]);
            }
        }
    }
}

impl Groups {
    fn find(&mut self, mut value: Value) -> usize {
        while self.leader[value.index()] != value {
            value = self.leader[value.index()];
        }
        value.index()
    }

    fn is_free(&self, group: usize, start: Point, end: Point) -> bool {
        self.spans[group].range(..=end).next_back().is_none_or(|(_, &earlier)| earlier < start)
    }

    /// Joins the groups unless they are ever live at once.
    fn merge(&mut self, a: Value, b: Value) -> bool {
        let mut pair = [self.find(a), self.find(b)];
        pair.sort_by_key(|&group| self.spans[group].len());
        let [small, large] = pair;
        let can_merge = self.classes[small] == self.classes[large]
            && self.spans[small].iter().all(|(&start, &end)| self.is_free(large, start, end));
        if can_merge {
            let spans = std::mem::take(&mut self.spans[small]);
            self.spans[large].extend(spans);
            self.leader[small] = Value(large as u32);
        }
        can_merge
    }

    /// For `if (c) x = f(x)`: until a second edge arrives the phi is just its first argument, so
    /// the two may overlap until then.
    fn continue_in_place(
        &mut self,
        phi: Value,
        (arg, arg_end): (Value, Point),
        first: Point,
        second: Point,
    ) {
        let (own, other) = (self.find(phi), self.find(arg));
        let Some((&start, &end)) = self.spans[other].range(..first).next_back() else {
            return;
        };
        let Some(&last) = self.spans[own].get(&first) else {
            return;
        };
        // A span that outlasts the argument belongs to an inner phi that continues it, and whose
        // second edge may overwrite the lanes that wait here.
        let fits = end == arg_end
            && end < second
            && end + 1 >= first
            && self.is_free(other, end + 1, last);
        if fits && self.spans[own].len() == 1 && self.classes[own] == self.classes[other] {
            self.spans[own].clear();
            self.spans[other].insert(start, last);
            self.leader[own] = Value(other as u32);
        }
    }
}

/// A linear scan that reuses the register freed last, which is the likeliest to be in the cache.
fn scan(groups: &mut Groups) -> Registers {
    let hull = |(group, spans): (usize, &BTreeMap<Point, Point>)| {
        Some((*spans.first_key_value()?.0, *spans.last_key_value()?.1, group))
    };
    let mut hulls: Vec<_> = groups.spans.iter().enumerate().filter_map(hull).collect();
    hulls.sort_unstable();
    let mut registers =
        Registers { assigned: vec![None; groups.leader.len()], counts: [0; CLASSES] };
    let mut free: [Vec<u32>; CLASSES] = Default::default();
    let mut busy = BinaryHeap::<Reverse<(Point, usize, u32)>>::new();
    for (start, end, group) in hulls {
        while let Some(&Reverse((until, class, number))) = busy.peek()
            && until < start
        {
            busy.pop();
            free[class].push(number);
        }
        let Some(class) = groups.classes[group] else {
            continue;
        };
        let number = free[class as usize].pop().unwrap_or_else(|| {
            registers.counts[class as usize] += 1;
            registers.counts[class as usize] - 1
        });
        if end != FOREVER {
            busy.push(Reverse((end, class as usize, number)));
        }
        registers.assigned[group] = Some((class, number));
    }
    for index in 0..registers.assigned.len() {
        registers.assigned[index] = registers.assigned[groups.find(Value(index as u32))];
    }
    registers
}
