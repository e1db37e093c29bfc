//! Barriers and the operations that a group or a sub-group does together.

use super::code::Call;
use super::machine::Machine;
use super::reports::Seen;
use crate::ir::{Collective, Scope, Site};
use cacl_builtins::lanes::Bits;
use cacl_protocol::{Finding, Kind, Note};
use std::ops::Range;

impl Machine<'_> {
    /// The lanes of each group, or each sub-group, that has an active one.
    pub fn teams(&self, scope: Scope) -> impl Iterator<Item = Range<usize>> + use<> {
        let (group, mask) = (self.lanes.group_size, self.mask);
        let size = if scope == Scope::SubGroup { self.job.sub_group_size() } else { group };
        let groups = (0..=mask.last()).step_by(group);
        let teams = groups.flat_map(move |first| {
            (first..first + group)
                .step_by(size)
                .map(move |start| start..(start + size).min(first + group))
        });
        teams.filter(move |team| team.clone().any(|lane| mask.has(lane)))
    }

    pub fn barrier(&mut self, site: Site, scope: Scope, local: bool, global: bool) {
        self.check_convergence(site, scope, "barrier");
        self.reports.phase.1 += 1;
        self.watch_barrier(scope, local, global);
    }

    fn check_convergence(&mut self, site: Site, scope: Scope, what: &str) {
        if self.mask.chunks == self.batch_mask.chunks
            && Bits(self.mask.chunks)
                .all(|chunk| self.mask.word(chunk) == self.batch_mask.word(chunk))
        {
            return;
        }
        for team in self.teams(scope) {
            let (mask, size) = (self.mask, team.len());
            let Some(absent) = team.clone().find(|&lane| !mask.has(lane)) else {
                continue;
            };
            let Some(present) = team.clone().find(|&lane| mask.has(lane)) else {
                continue;
            };
            self.report(
                Seen { site, kind: Kind::Divergence, other: None },
                present,
                true,
                |machine| {
                    let count = team.filter(|&lane| mask.has(lane)).count();
                    let whole = if scope == Scope::SubGroup { "sub-group" } else { "work-group" };
                    let message = format!(
                        "only {count} of the {size} work-items of a {whole} reach this {what}"
                    );
                    let note = Note {
                        message: "this work-item does not reach it".into(),
                        place: None,
                        work_item: Some(machine.work_item(absent)),
                    };
                    Finding { notes: vec![note], ..Finding::new(Kind::Divergence, message) }
                },
            );
        }
    }

    pub fn collective(&mut self, call: &Call, scope: Scope, collective: Collective) {
        self.check_convergence(call.site, scope, "collective function");
        let (mask, value, out) = (self.mask, call.inputs[0], call.outputs[0]);
        for team in self.teams(scope) {
            let members = team.clone().filter(|&lane| mask.has(lane));
            let (Collective::Reduce(op)
            | Collective::InclusiveScan(op)
            | Collective::ExclusiveScan(op)) = collective
            else {
                for lane in members {
                    let source = team
                        .clone()
                        .nth(self.read(call.inputs[1], lane) as usize)
                        .filter(|&source| mask.has(source));
                    self.write(out, lane, source.map_or(0, |source| self.read(value, source)));
                }
                continue;
            };
            let identity =
                matches!(collective, Collective::ExclusiveScan(_)).then(|| call.inputs[1]);
            let is_reduction = matches!(collective, Collective::Reduce(_));
            let mut total = None;
            with_operation!(op, |combine| members.clone().for_each(|lane| {
                let own = self.read(value, lane);
                let including = total.map_or(own, |before| combine(before, own));
                let result = identity.map_or(including, |identity| {
                    total.unwrap_or_else(|| self.read(identity, lane))
                });
                self.write(out.filter(|_| !is_reduction), lane, result);
                total = Some(including);
            }));
            if let Some(total) = total.filter(|_| is_reduction) {
                members.for_each(|lane| self.write(out, lane, total));
            }
        }
    }
}
