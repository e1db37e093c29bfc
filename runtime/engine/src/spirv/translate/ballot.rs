//! Ballots: four words of 32 bits, with a bit for each work-item of a sub-group.

use super::{Operation, Translator};
use crate::ir::{self, Fault, Query};
use crate::spirv::Result;
use crate::spirv::read::{Instruction, describe};
use crate::spirv::scalar::{INT, LONG, Num, Nums, Scalar};
use spirv::{BuiltIn, GroupOperation, Op};

type Ballot<'c> = [Num<'c>; 4];

/// The index of each word's first bit.
const STARTS: [u64; 4] = [0, 32, 64, 96];

/// The ballot whose lowest `count` bits are set.
fn below(count: Num<'_>) -> Ballot<'_> {
    STARTS.map(|start| {
        let bits = (count.max(count.like(start)) - count.like(start)).min(count.like(32));
        let one = count.nums.constant(1, LONG);
        (one.shift_left(bits) - one).resize(INT)
    })
}

fn zip<'c>(a: Ballot<'c>, b: Ballot<'c>, join: fn(Num<'c>, Num<'c>) -> Num<'c>) -> Ballot<'c> {
    std::array::from_fn(|word| join(a[word], b[word]))
}

fn is_set<'c>(ballot: Ballot<'c>, index: Num<'c>) -> Num<'c> {
    let later = STARTS.into_iter().zip(ballot).skip(1);
    let word =
        later.fold(ballot[0], |word, (start, it)| index.like(start).le(index).select(it, word));
    (word.shift_right(index) & word.like(1)).ne(word.like(0))
}

impl<'c> Translator<'c> {
    /// The value of one of the built-in masks, such as that of the work-items before this one.
    pub(super) fn lane_mask(&self, mask: BuiltIn) -> Nums<'c> {
        let (lane, size) = (self.lane(), self.max_sub_group_size());
        let next = lane + lane.like(1);
        let (start, end) = match mask {
            BuiltIn::SubgroupLtMask => (lane.like(0), lane),
            BuiltIn::SubgroupLeMask => (lane.like(0), next),
            BuiltIn::SubgroupGeMask => (lane, size),
            BuiltIn::SubgroupGtMask => (next, size),
            _ => (lane, next),
        };
        zip(below(start), below(end), |a, b| a ^ b).into()
    }

    pub(super) fn ballot(&mut self, rest: Instruction) -> Result<Nums<'c>> {
        let (team, test) = (self.team(rest)?, self.scalar(rest, 1)?.expect(Scalar::Bool));
        let (own, full) =
            (self.lane_mask(BuiltIn::SubgroupEqMask), self.query(Query::SubGroupSize));
        let word = |(start, bit): (u64, Num<'c>)| {
            // The size is a constant of each variant, so the words beyond it cost nothing.
            let counts = full.like(start).lt(full) & test;
            // With `and`, an undefined vote spoils only its own bit. True has every bit set.
            self.reduce(team, ir::Op::Or32, counts.retype(INT) & bit)
        };
        Ok(STARTS.into_iter().zip(own).map(word).collect())
    }

    /// The instructions that look at a ballot.
    pub(super) fn ballot_query(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, team) = (operation.rest, self.team(operation.rest)?);
        let counts = rest.op == Op::GroupNonUniformBallotBitCount;
        let words = self.components(rest, 1 + usize::from(counts))?;
        let Some(ballot) = Ballot::try_from(&words[..]).ok().filter(|it| it[0].ty == INT) else {
            refuse!("a ballot must have four integers of 32 bits");
        };
        let (lane, size) = (self.lane(), self.max_sub_group_size());
        let lowest = |count| zip(ballot, below(count), |a, b| a & b);
        let mut result = [lane];
        match rest.op {
            Op::GroupNonUniformInverseBallot => {
                result = [is_set(ballot, lane)];
                self.poison_all(&mut result, || {
                    let [a, b, c, d] = ballot.map(|word| self.differs(team, word));
                    (Fault::ArgumentsDiffer, a | b | c | d, [None; 2])
                });
            }
            Op::GroupNonUniformBallotBitExtract => {
                let index = self.scalar(rest, 2)?.resize(INT);
                result = [is_set(ballot, index)];
                self.poison_all(&mut result, || {
                    (Fault::BallotBit, size.le(index), [Some(index), Some(size)])
                });
            }
            Op::GroupNonUniformBallotBitCount => {
                let end = match GroupOperation::from_u32(rest.get(1)?) {
                    Some(GroupOperation::Reduce) => size,
                    Some(GroupOperation::InclusiveScan) => lane + lane.like(1),
                    Some(GroupOperation::ExclusiveScan) => lane,
                    other => refuse!("group operation {} is not supported", describe(other)),
                };
                let [a, b, c, d] = lowest(end).map(Num::count_ones);
                result = [(a + b + c + d).resize(operation.ty.component()?)];
            }
            op => {
                let (none, is_lowest) =
                    (lane.like(u64::MAX), op == Op::GroupNonUniformBallotFindLSB);
                let mut found = none;
                for (start, word) in STARTS.into_iter().zip(lowest(size)) {
                    let has_bit = word.ne(word.like(0));
                    found = match is_lowest {
                        true => found
                            .min(has_bit.select(word.trailing_zeros() + word.like(start), none)),
                        false => {
                            has_bit.select(word.like(start + 31) - word.leading_zeros(), found)
                        }
                    };
                }
                result[0] = found.resize(operation.ty.component()?);
                self.poison_all(&mut result, || (Fault::EmptyBallot, found.eq(none), [None; 2]));
            }
        }
        Ok(Nums::from_slice(&result))
    }
}
