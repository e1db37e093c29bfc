//! Barriers, and the operations that a work-group or a sub-group does together.

use crate::code::{Collective, CollectiveStep, Scope, Site};
use crate::execute::state::{FindingKey, Machine};
use cacl_builtins::lanes::Bits;
use cacl_protocol::{Finding, Kind, Note};

/// The lanes of a group always run together, so there is nothing to wait for.
pub fn barrier(machine: &mut Machine, site: Site, scope: Scope) {
    check_convergence(machine, site, scope, "barrier");
    machine.reports.phase.barriers += 1;
}

/// Reports each team of which only some work-items are here.
fn check_convergence(machine: &mut Machine, site: Site, scope: Scope, what: &str) {
    let (mask, whole_batch) = (&machine.mask, machine.batch_mask);
    if mask.chunks == whole_batch.chunks
        && Bits(mask.chunks).all(|chunk| mask.word(chunk) == whole_batch.word(chunk))
    {
        return;
    }
    let mask = machine.active();
    for team in machine.teams(scope) {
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
    let CollectiveStep { site, scope, collective, value, source, identity, out } = *step;
    let what = match machine.job.tables.site(site).opcode {
        Some(spirv::Op::GroupAsyncCopy) => "asynchronous copy",
        _ => "collective function",
    };
    check_convergence(machine, site, scope, what);
    let mask = machine.active();
    for team in machine.teams(scope) {
        let members = team.clone().filter(|&lane| mask.has(lane));
        let (Collective::Reduce(op)
        | Collective::InclusiveScan(op)
        | Collective::ExclusiveScan(op)) = collective
        else {
            for lane in members {
                let from = team.clone().nth(machine.read(source, lane) as usize);
                let from = from.filter(|&from| mask.has(from));
                machine.write(out, lane, from.map_or(0, |from| machine.read(value, from)));
            }
            continue;
        };
        let identity = matches!(collective, Collective::ExclusiveScan(_)).then_some(identity);
        let is_reduction = matches!(collective, Collective::Reduce(_));
        let mut total = None;
        with_operation!(op, |combine| members.clone().for_each(|lane| {
            let own = machine.read(value, lane);
            let including = total.map_or(own, |before| combine(before, own));
            let result = identity.map_or(including, |identity| {
                total.unwrap_or_else(|| machine.read(identity, lane))
            });
            machine.write(out.filter(|_| !is_reduction), lane, result);
            total = Some(including);
        }));
        if let Some(total) = total.filter(|_| is_reduction) {
            members.for_each(|lane| machine.write(out, lane, total));
        }
    }
}
