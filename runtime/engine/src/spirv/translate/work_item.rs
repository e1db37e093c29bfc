//! The built-in variables, which tell a work-item where it is.

use super::Translator;
use crate::ir::{Action, Query, Scope};
use crate::spirv::read::describe;
use crate::spirv::scalar::{INT, LONG, Num, Nums};
use crate::spirv::types::Type;
use crate::spirv::{Id, Result};
use spirv::{BuiltIn, Decoration};

impl<'c> Translator<'c> {
    /// The value of a variable, if it is a built-in one.
    pub(super) fn built_in(&mut self, variable: Id, ty: &Type) -> Result<Option<Nums<'c>>> {
        let Some(number) = self.index().decorations.literal(variable, Decoration::BuiltIn) else {
            return Ok(None);
        };
        let component = ty.component()?;
        let parts = self.work_item_value(BuiltIn::from_u32(number))?;
        Ok(Some(parts.iter().map(|part| part.resize(component)).collect()))
    }

    fn work_item_value(&self, built_in: Option<BuiltIn>) -> Result<Nums<'c>> {
        let vector = |query: fn(u8) -> Query| Ok(self.vector(query).into_iter().collect());
        let full = self.query(Query::SubGroupSize);
        let sub_groups = |size| (self.volume(size) + full - full.like(1)) / full;
        super::one(match built_in {
            Some(BuiltIn::GlobalInvocationId) => return vector(Query::GlobalId),
            Some(BuiltIn::LocalInvocationId) => return vector(Query::LocalId),
            Some(BuiltIn::WorkgroupId) => return vector(Query::GroupId),
            Some(BuiltIn::GlobalSize) => return vector(Query::GlobalSize),
            Some(BuiltIn::WorkgroupSize) => return vector(Query::LocalSize),
            Some(BuiltIn::EnqueuedWorkgroupSize) => return vector(Query::EnqueuedLocalSize),
            Some(BuiltIn::NumWorkgroups) => return vector(Query::NumGroups),
            Some(BuiltIn::GlobalOffset) => return vector(Query::GlobalOffset),
            Some(BuiltIn::WorkDim) => self.query(Query::WorkDim),
            Some(BuiltIn::LocalInvocationIndex) => self.place_in(Scope::WorkGroup).0,
            Some(BuiltIn::GlobalLinearId) => {
                let id = |axis| {
                    self.query(Query::GlobalId(axis)) - self.query(Query::GlobalOffset(axis))
                };
                linear([0, 1, 2].map(id), self.vector(Query::GlobalSize))
            }
            Some(BuiltIn::SubgroupLocalInvocationId) => self.place_in(Scope::SubGroup).0,
            Some(BuiltIn::SubgroupSize) => self.place_in(Scope::SubGroup).1,
            Some(BuiltIn::SubgroupId) => self.place_in(Scope::WorkGroup).0 / full,
            Some(BuiltIn::SubgroupMaxSize) => self.max_sub_group_size(),
            Some(
                mask @ (BuiltIn::SubgroupEqMask
                | BuiltIn::SubgroupGeMask
                | BuiltIn::SubgroupGtMask
                | BuiltIn::SubgroupLeMask
                | BuiltIn::SubgroupLtMask),
            ) => return Ok(self.lane_mask(mask)),
            Some(BuiltIn::NumSubgroups) => sub_groups(Query::LocalSize),
            Some(BuiltIn::NumEnqueuedSubgroups) => sub_groups(Query::EnqueuedLocalSize),
            other => refuse!("built-in variable {} is not supported", describe(other)),
        })
    }

    pub(super) fn query(&self, query: Query) -> Num<'c> {
        self.nums.emit(Action::Query(query), &[], LONG)
    }

    pub(super) fn vector(&self, query: fn(u8) -> Query) -> [Num<'c>; 3] {
        [0, 1, 2].map(|axis| self.query(query(axis)))
    }

    fn volume(&self, size: fn(u8) -> Query) -> Num<'c> {
        let [x, y, z] = self.vector(size);
        x * y * z
    }

    /// This work-item's index in its sub-group, as 32 bits.
    pub(super) fn lane(&self) -> Num<'c> {
        self.place_in(Scope::SubGroup).0.resize(INT)
    }

    /// What `get_max_sub_group_size` gives. A required size holds even in a smaller work-group.
    pub(super) fn max_sub_group_size(&self) -> Num<'c> {
        let full = self.query(Query::SubGroupSize);
        match self.requires_sub_group_size {
            true => full,
            false => full.min(self.volume(Query::EnqueuedLocalSize)),
        }
        .resize(INT)
    }

    /// This work-item's linear index in its work-group or sub-group, and the size of that group.
    pub(super) fn place_in(&self, scope: Scope) -> (Num<'c>, Num<'c>) {
        let index = linear(self.vector(Query::LocalId), self.vector(Query::LocalSize));
        let count = self.volume(Query::LocalSize);
        if scope == Scope::WorkGroup {
            return (index, count);
        }
        let full = self.query(Query::SubGroupSize);
        let within = index % full;
        (within, full.min(count - (index - within)))
    }
}

pub fn linear<'c>([x, y, z]: [Num<'c>; 3], [width, height, _]: [Num<'c>; 3]) -> Num<'c> {
    (z * height + y) * width + x
}

/// If `parts` are the three dimensions of a work-item function, what it returns for a higher
/// dimension: 0 for an id, 1 for a size.
pub fn beyond<'c>(parts: &[Num<'c>]) -> Option<Num<'c>> {
    use Query::*;
    let &[x, _, z] = parts else { return None };
    match (x.action(), z.action()) {
        (Action::Query(_), Action::Query(query)) => match query {
            GlobalId(2) | LocalId(2) | GroupId(2) | GlobalOffset(2) => Some(z.like(0)),
            GlobalSize(2) | LocalSize(2) | EnqueuedLocalSize(2) | NumGroups(2) => Some(z.like(1)),
            _ => None,
        },
        _ => None,
    }
}
