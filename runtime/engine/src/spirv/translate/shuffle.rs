//! Broadcasts, shuffles and rotations: each work-item works out which other one it reads from.

use super::{Translator, work_item};
use crate::ir::Route::{self, *};
use crate::ir::{Action, Collective, Fault, Query, Scope, Team, Width, operands};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, LONG, Num, Nums, regroup};
use spirv::Op;

/// Which work-item to read from.
type Source<'c> = (Route, Num<'c>);

impl<'c> Translator<'c> {
    fn shuffled(&self, team: Team, value: Num<'c>, (route, source): Source<'c>) -> Num<'c> {
        let shuffle = |word: Num<'c>| {
            let given =
                operands::Collective { value: word.value, source: source.expect(INT).value };
            let action = Action::Collective(team, Collective::Shuffle(route));
            self.nums.emit_with(action, given, word.ty)
        };
        if value.ty.width() == Width::W32 {
            return shuffle(value);
        }
        // Only words of 32 bits are shuffled in SIMD registers.
        let halves: Nums = regroup(&[value.retype(LONG)], INT).into_iter().map(shuffle).collect();
        regroup(&halves, LONG)[0].retype(value.ty)
    }

    /// The value as the work-item at this index within the team has it.
    pub(super) fn value_of(&self, team: Team, value: Num<'c>, index: Num<'c>) -> Num<'c> {
        self.shuffled(team, value, (Index, index))
    }

    /// Whether the value is not the one that the team's first work-item has.
    pub(super) fn differs(&self, team: impl Into<Team>, value: Num<'c>) -> Num<'c> {
        let team = team.into();
        value.ne(self.value_of(team, value, self.first_active(team)))
    }

    /// Shuffles each part, and checks that there is such a work-item and that it is here.
    fn read_from(
        &self,
        team: Team,
        parts: &[Num<'c>],
        source: Source<'c>,
        beyond: Fault,
    ) -> Nums<'c> {
        let mut results: Nums = parts.iter().map(|&it| self.shuffled(team, it, source)).collect();
        let size = || self.place_in(team.scope).1.resize(INT);
        let index = || match source {
            (Index, index) => index,
            (Xor, mask) => self.lane() ^ mask,
            (Ahead, distance) => self.lane() + distance,
        };
        self.poison_all(&mut results, || {
            (beyond, size().le(index()), [Some(index().signed()), Some(size())])
        });
        if team.allows_absent {
            self.poison_all(&mut results, || {
                let one = self.nums.constant(1, INT);
                let is_absent = self.shuffled(team, one, source).ne(one);
                (Fault::InactiveLane, index().lt(size()) & is_absent, [Some(index()), None])
            });
        }
        results
    }

    /// The operands are the scope, the value, and then what says where to read.
    pub(super) fn shuffle_lanes(&mut self, rest: Instruction) -> Result<Nums<'c>> {
        let (team, parts) = (self.team(rest)?, self.components(rest, 1)?);
        let source = match rest.op {
            Op::GroupBroadcast | Op::GroupNonUniformBroadcast => {
                return self.broadcast(rest, team, &parts);
            }
            Op::GroupNonUniformRotateKHR => return self.rotate(rest, team, &parts),
            Op::GroupNonUniformBroadcastFirst => {
                let first = self.first_active(team);
                return Ok(parts.iter().map(|&part| self.value_of(team, part, first)).collect());
            }
            Op::GroupNonUniformShuffleXor => (Xor, self.scalar(rest, 2)?.resize(INT)),
            Op::GroupNonUniformShuffleUp => (Ahead, -self.scalar(rest, 2)?.resize(INT)),
            Op::GroupNonUniformShuffleDown => (Ahead, self.scalar(rest, 2)?.resize(INT)),
            _ => (Index, self.scalar(rest, 2)?.resize(INT)),
        };
        Ok(self.read_from(team, &parts, source, Fault::ShuffleId))
    }

    fn broadcast(&mut self, rest: Instruction, team: Team, parts: &[Num<'c>]) -> Result<Nums<'c>> {
        let ids: Nums = self.components(rest, 2)?.iter().map(|id| id.resize(LONG)).collect();
        let zero = self.nums.constant(0, LONG);
        let axes = [0, 1, 2].map(|axis| ids.get(axis).copied().unwrap_or(zero));
        let index = match ids[..] {
            [only] => only,
            _ => work_item::linear(axes, self.vector(Query::LocalSize)),
        };
        let mut results =
            self.read_from(team, parts, (Index, index.resize(INT)), Fault::BroadcastId);
        for (axis, &id) in (0..3).zip(&ids) {
            self.poison_all(&mut results, || {
                (Fault::BroadcastIdsDiffer, self.differs(team, id), [None; 2])
            });
            if ids.len() > 1 {
                self.poison_all(&mut results, || {
                    let size = self.query(Query::LocalSize(axis));
                    (Fault::BroadcastId, size.le(id), [Some(id), Some(size)])
                });
            }
        }
        Ok(results)
    }

    fn rotate(&mut self, rest: Instruction, team: Team, parts: &[Num<'c>]) -> Result<Nums<'c>> {
        let (lane, delta) = (self.lane(), self.scalar(rest, 2)?.signed().resize(INT));
        let cluster = rest.get(3).ok().map(|id| self.cluster_size(id)).transpose()?;
        let source = match cluster {
            Some(size) => lane.like(u64::from(size) - 1).blend(lane + delta, lane),
            // The size need not be a power of two, in a work-group that is smaller than a sub-group.
            None => {
                let size = self.max_sub_group_size();
                let forward = ((delta % size + size) % size).unsigned();
                (lane + forward).min(lane + forward - size)
            }
        };
        let mut results = self.read_from(team, parts, (Index, source.unsigned()), Fault::ShuffleId);
        self.poison_all(&mut results, || {
            (Fault::ArgumentsDiffer, self.differs(team, delta), [None; 2])
        });
        cluster.inspect(|&size| self.check_cluster(size, &mut results));
        Ok(results)
    }

    /// Intel's shuffles up and down take two values, as if from two sub-groups side by side.
    pub(super) fn intel_shuffle(&mut self, rest: Instruction) -> Result<Nums<'c>> {
        let team = Team { scope: Scope::SubGroup, cluster: None, allows_absent: true };
        let (first, lane) = (self.components(rest, 0)?, self.lane());
        if let Op::SubgroupShuffleINTEL | Op::SubgroupShuffleXorINTEL = rest.op {
            let given = self.scalar(rest, 1)?.resize(INT);
            let route = if rest.op == Op::SubgroupShuffleINTEL { Index } else { Xor };
            return Ok(self.read_from(team, &first, (route, given), Fault::ShuffleId));
        }
        let (second, delta) = (self.components(rest, 1)?, self.scalar(rest, 2)?.resize(INT));
        let size = self.max_sub_group_size();
        let index = if rest.op == Op::SubgroupShuffleDownINTEL {
            lane + delta
        } else {
            lane + size - delta
        };
        let is_first = index.lt(size);
        let both = [&first[..], &second[..]].concat();
        let source = is_first.select(index, index - size);
        let read = self.read_from(team, &both, (Index, source), Fault::ShuffleId);
        let (first, second) = read.split_at(first.len());
        Ok(first.iter().zip(second).map(|(&a, &b)| is_first.select(a, b)).collect())
    }
}
