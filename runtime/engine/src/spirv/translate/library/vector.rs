//! The functions that load, store and shuffle vectors.

use super::Std::{self, *};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{HALF, Num, Nums, Rounding};
use crate::spirv::translate::conversion::rounding_mode;
use crate::spirv::translate::{Translator, composite::choose, memory::scaled};
use crate::spirv::types::{Field, Type};

impl<'c> Translator<'c> {
    pub(super) fn vector_access(
        &mut self,
        function: Std,
        operands: Instruction,
        result: &Type,
    ) -> Result<Nums<'c>> {
        let is_load = matches!(function, vloadn | vload_half | vload_halfn | vloada_halfn);
        let data = if is_load { Nums::new() } else { self.components(operands, 0)? };
        let (ty, count) = match data.first() {
            Some(part) => (part.ty, data.len() as u64),
            None => (result.component()?, result.scalars),
        };
        let scalar = if matches!(function, vloadn | vstoren) { ty } else { HALF };
        let is_aligned = matches!(function, vloada_halfn | vstorea_halfn | vstorea_halfn_r);
        let stride = scalar.bytes() * if is_aligned { count.next_power_of_two() } else { count };
        self.describe_access(
            count * scalar.bytes(),
            if is_aligned { stride } else { scalar.bytes() },
        );

        let first = usize::from(!is_load);
        let offset = scaled(self.scalar(operands, first)?, stride);
        let location = self.pointer(operands, first + 1)?.location().offset(offset);
        let rounding = match function {
            vstore_half_r | vstore_halfn_r | vstorea_halfn_r => rounding_mode(operands.get(3)?)?,
            _ => Rounding::RTE,
        };
        let convert = |part: Num<'c>, to| {
            if part.ty == to { part } else { part.convert_float(to, rounding) }
        };
        let fields = (0..count).map(|index| Field { scalar, offset: index * scalar.bytes() });
        if is_load {
            return Ok(fields.map(|field| convert(location.load(field), ty)).collect());
        }
        for (field, part) in fields.zip(data) {
            location.store(field, convert(part, scalar));
        }
        Ok(Nums::new())
    }

    pub(super) fn shuffle(&mut self, function: Std, operands: Instruction) -> Result<Nums<'c>> {
        let mut sources = self.components(operands, 0)?;
        if function == shuffle2 {
            sources.extend(self.components(operands, 1)?);
        }
        let mask = self.components(operands, 1 + usize::from(function == shuffle2))?;
        let used_bits = sources.len().next_power_of_two() as u64 - 1;
        Ok(mask.iter().map(|&index| choose(&sources, index & index.like(used_bits))).collect())
    }
}
