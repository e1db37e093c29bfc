//! Builds vectors and aggregates, and takes them apart.

use super::{Operation, Translator, Val, one, work_item};
use crate::spirv::Result;
use crate::spirv::scalar::{INT, Num, Nums};
use crate::spirv::types::Shape;
use spirv::Op;
use std::ops::Range;

/// In a shuffle, the index that means "this component is undefined".
const UNDEFINED: u32 = u32::MAX;

impl<'c> Translator<'c> {
    pub(super) fn composite(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let rest = operation.rest;
        if rest.op == Op::CompositeConstruct {
            return self.concatenate(operation);
        }
        let first = self.operand(rest, 0)?;
        match rest.op {
            Op::CompositeExtract => {
                if let (Some(beyond), &[(3..)]) = (work_item::beyond(&first.parts), rest.from(1)) {
                    return one(beyond);
                }
                Ok(first.parts[span(&first, rest.from(1))?].into())
            }
            Op::CompositeInsert => {
                let mut whole = self.operand(rest, 1)?;
                let span = span(&whole, rest.from(2))?;
                if span.len() != first.parts.len() {
                    refuse!("the object doesn't fit the member");
                }
                whole.parts[span].copy_from_slice(&first.parts);
                Ok(whole.parts)
            }
            Op::VectorShuffle => {
                let mut both = first.parts;
                both.extend(self.parts(rest, 1)?);
                let undefined = self.nums.undefined(operation.ty.component()?);
                let pick = |&index: &u32| match both.get(index as usize) {
                    Some(&part) => Ok(part),
                    None if index == UNDEFINED => Ok(undefined),
                    None => refuse!("there is no component {index}"),
                };
                rest.from(2).iter().map(pick).collect()
            }
            _ if !matches!(first.ty.shape, Shape::Vector(..)) => refuse!("a vector is needed"),
            Op::VectorExtractDynamic => {
                let mut parts = first.parts;
                parts.extend(work_item::beyond(&parts));
                one(choose(&parts, self.scalar(rest, 1)?))
            }
            _ => {
                let (new, index) = (self.scalar(rest, 1)?, self.scalar(rest, 2)?.resize(INT));
                if let Some(update) = &mut self.update {
                    update.note_insert(operation.id, &first.parts, index, new);
                }
                let replace = |(at, &old)| index.eq(index.like(at)).select(new, old);
                Ok((0..).zip(&first.parts).map(replace).collect())
            }
        }
    }

    pub(super) fn concatenate(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let mut parts = Nums::with_capacity(operation.ty.fields()?.len());
        for &id in operation.rest.operands {
            parts.extend(self.value(id)?.parts);
        }
        Ok(parts)
    }

    pub(super) fn select(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let rest = operation.rest;
        let (tests, a, b) = (self.parts(rest, 0)?, self.parts(rest, 1)?, self.parts(rest, 2)?);
        self.nums.require(a.len() == b.len() && (tests.len() == 1 || tests.len() == a.len()));
        let choices = tests.iter().cycle().zip(a.into_iter().zip(b));
        Ok(choices.map(|(test, (a, b))| test.select(a, b)).collect())
    }
}

/// The scalars of the member that a path of indices leads to.
fn span(value: &Val, path: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut first) = (value.ty.clone(), 0);
    for &index in path {
        let Some(member) = ty.member(index.into()) else {
            refuse!("there is no member {index}");
        };
        (ty, first) = (member.ty, first + member.first as usize);
    }
    Ok(first..first + ty.scalars as usize)
}

/// The part at an index, or the last one if the index is beyond it. There must be a part.
pub fn choose<'c>(parts: &[Num<'c>], index: Num<'c>) -> Num<'c> {
    let (index, last) = (index.resize(INT), parts.len() - 1);
    let pick =
        |others, (at, &part): (usize, _)| index.eq(index.like(at as u64)).select(part, others);
    parts[..last].iter().enumerate().fold(parts[last], pick)
}
