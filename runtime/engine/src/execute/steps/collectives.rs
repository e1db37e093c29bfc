//! Barriers, and the operations that a work-group or a sub-group does together.

use super::small_teams::{self, SmallTeams};
use crate::code::{Collective, CollectiveStep, Scope, Site, Team};
use crate::execute::batch::mask::{FULL, Mask};
use crate::execute::state::{FindingKey, Machine};
use cacl_builtins::lanes::{Bits, CHUNK};
use cacl_protocol::{Finding, Kind, Note};
use spirv::Op;
use std::ops::Range;

/// The lanes of a team get here together, so there is nothing to wait for.
pub fn barrier(machine: &mut Machine, site: Site, scope: Scope) {
    check_convergence(machine, site, scope, "barrier");
    machine.reports.phase.barriers += 1;
}

/// The size of the teams, if they are of sub-group scope and each fits a chunk as a power of two.
fn small_size(machine: &Machine, team: Team) -> Option<usize> {
    let (size, group) = (machine.team_size(team), machine.lanes.group_size);
    let is_small = team.scope == Scope::SubGroup && size.is_power_of_two() && size <= CHUNK;
    is_small.then(|| if group.is_power_of_two() { size.min(group) } else { size })
}

/// Whether small teams of this size start at its multiples.
fn are_aligned(machine: &Machine, size: usize) -> bool {
    machine.lanes.group_size & (size - 1) == 0 || machine.job.plan.groups_per_batch() == 1
}

/// A quick test that no team is only partly here. It may say no when none is.
#[inline]
fn are_whole(machine: &Machine, scope: Scope) -> bool {
    let (mask, batch) = (&machine.mask, machine.batch_mask);
    let missing = |chunk: usize| batch.word(chunk) & !mask.word(chunk);
    match small_size(machine, scope.into()).filter(|&size| are_aligned(machine, size)) {
        None => mask.has_all_of(batch),
        Some(size) => Bits(mask.chunks).filter(|&chunk| missing(chunk) != 0).all(|chunk| {
            let mut teams = (0..CHUNK).step_by(size).map(|first| FULL >> (CHUNK - size) << first);
            teams.all(|team| team & missing(chunk) == 0 || team & mask.word(chunk) == 0)
        }),
    }
}

#[inline]
fn check_convergence(machine: &mut Machine, site: Site, scope: Scope, what: &str) {
    if !are_whole(machine, scope) {
        report_divergence(machine, site, scope, what);
    }
}

/// Reports each team of which only some work-items are here.
#[inline(never)]
fn report_divergence(machine: &mut Machine, site: Site, scope: Scope, what: &str) {
    let mask = machine.active();
    let what = match machine.job.tables.site(site).opcode {
        Some(Op::GroupAsyncCopy) => "asynchronous copy",
        Some(Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL) => "block read",
        Some(Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL) => "block write",
        _ => what,
    };
    for team in machine.teams(scope.into()).filter(|it| mask.count_in(it.clone()) < it.len()) {
        let first = |is_here| team.clone().find(|&lane| mask.has(lane) == is_here);
        let (Some(present), Some(absent)) = (first(true), first(false)) else {
            continue;
        };
        machine.report(FindingKey::new(Kind::Divergence, site), present, true, |machine| {
            let (size, count) = (team.len(), team.filter(|&lane| mask.has(lane)).count());
            let whole = if scope == Scope::SubGroup { "sub-group" } else { "work-group" };
            let message =
                format!("only {count} of the {size} work-items of a {whole} reach this {what}");
            let note = Note {
                message: "this work-item does not reach it".into(),
                place: None,
                work_item: Some(machine.work_item(absent)),
            };
            Finding { notes: vec![note], ..Finding::new(Kind::Divergence, message) }
        });
    }
}

pub fn collective(machine: &mut Machine, step: &CollectiveStep) {
    if !step.team.allows_absent {
        check_convergence(machine, step.site, step.team.scope, "collective function");
    }
    let Some(out) = step.out else { return };
    let neutral = match step.collective {
        Collective::Shuffle(_) => 0,
        Collective::Reduce(op) | Collective::InclusiveScan(op) | Collective::ExclusiveScan(op) => {
            small_teams::neutral(op)
        }
    };
    let Some(size) = small_size(machine, step.team).filter(|_| out.stride == 4) else {
        return machine.teams(step.team).for_each(|team| in_turn(machine, step, team, neutral));
    };
    let [value, source] = [step.value, step.source].map(|it| machine.pointer::<i32>(it.offset));
    let (out, mask, neutral) = (machine.pointer(out.offset), &machine.mask, neutral as i32);
    let is_source_uniform = step.source.is_uniform();
    let teams = SmallTeams { value, source, is_source_uniform, out, mask, size, neutral };
    if are_aligned(machine, size) {
        // SAFETY: they are registers of 32 bits, and a collective's result has its own.
        return unsafe { teams.run(step.collective, machine.job.simd) };
    }
    // The teams straddle chunks, so each is copied to the start of one.
    for team in machine.teams(step.team) {
        let ([mut values, mut sources, mut results], mut mask) = ([[0; CHUNK]; 3], Mask::default());
        mask.set_word(0, machine.mask.bits(team.clone()));
        for (index, lane) in team.clone().enumerate() {
            values[index] = machine.read(step.value, lane) as i32;
            sources[index] = machine.read(step.source, lane) as i32;
        }
        let (value, source) = (values.as_ptr(), sources.as_ptr());
        let alone = SmallTeams { value, source, out: results.as_mut_ptr(), mask: &mask, ..teams };
        // SAFETY: each array is a chunk, and the result's register holds the team's lanes.
        unsafe {
            alone.run(step.collective, machine.job.simd);
            out.add(team.start).copy_from_nonoverlapping(results.as_ptr(), team.len());
        }
    }
}

/// Goes through the lanes one by one, which works for any team and width.
fn in_turn(machine: &mut Machine, step: &CollectiveStep, team: Range<usize>, neutral: u64) {
    let CollectiveStep { collective, value, source, out, .. } = *step;
    let mask = machine.active();
    let members = team.clone().filter(|&lane| mask.has(lane));
    let op = match collective {
        Collective::Reduce(op) | Collective::InclusiveScan(op) | Collective::ExclusiveScan(op) => {
            op
        }
        Collective::Shuffle(route) => {
            return members.for_each(|lane| {
                let index =
                    route.follow((lane - team.start) as u32, machine.read(source, lane) as u32);
                let from = team.clone().nth(index as usize % machine.team_size(step.team));
                let from = from.filter(|&from| mask.has(from));
                machine.write(out, lane, from.map_or(0, |from| machine.read(value, from)));
            });
        }
    };
    let (is_exclusive, mut total) = (matches!(collective, Collective::ExclusiveScan(_)), neutral);
    with_operation!(op, |combine| members.clone().for_each(|lane| {
        let including = combine(total, machine.read(value, lane));
        machine.write(out, lane, if is_exclusive { total } else { including });
        total = including;
    }));
    if let Collective::Reduce(_) = collective {
        members.for_each(|lane| machine.write(out, lane, total));
    }
}
