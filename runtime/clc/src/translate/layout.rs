//! The sizes and offsets that LLVM gives types on the `spir64` target.

use super::{Result, Translator, fault};
use crate::llvm::{Type, TypeId};
use std::rc::Rc;

/// A composite constant lists its members, and an instruction has at most 65,535 words.
pub const MAX_ARRAY_LENGTH: u64 = 65_532;
/// One of the SPIR-V specification's universal limits.
pub const MAX_STRUCT_MEMBERS: usize = 16_383;

#[derive(Clone)]
pub struct Layout {
    /// With the padding at its end, so also the step in an array.
    pub size: u64,
    pub align: u64,
    /// Of a struct's members.
    pub offsets: Rc<[u64]>,
    /// SPIR-V has a type with the same members in the same places. If not, `types.rs` makes a
    /// stand-in of the same size, and addresses within it are worked out in bytes.
    pub is_native: bool,
}

pub fn is_native_vector_length(length: u32) -> bool {
    matches!(length, 2 | 3 | 4 | 8 | 16)
}

impl Translator<'_> {
    pub(super) fn layout(&mut self, ty: TypeId) -> Result<Layout> {
        if let Some(layout) = self.layouts.get(&ty) {
            return Ok(layout.clone());
        }
        let layout = self.nested(|this| this.lay_out(ty))?;
        self.layouts.insert(ty, layout.clone());
        Ok(layout)
    }

    fn lay_out(&mut self, ty: TypeId) -> Result<Layout> {
        let (size, align, is_native) = match self.module.types[ty] {
            Type::Int(bits) | Type::Float(bits) => {
                let size = u64::from(bits.div_ceil(8).next_power_of_two());
                (size, size.min(8), true)
            }
            Type::Pointer { .. } | Type::Handle(_) => (8, 8, true),
            Type::Vector { element, length } => {
                let size = self.layout(element)?.size * u64::from(length).next_power_of_two();
                (size, size, is_native_vector_length(length))
            }
            Type::Array { element, length } => {
                let element = self.layout(element)?;
                let fits = (1..=MAX_ARRAY_LENGTH).contains(&length);
                (element.size.saturating_mul(length), element.align, element.is_native && fits)
            }
            Type::Struct { ref members, is_packed, .. } => {
                return self.lay_out_struct(members, is_packed);
            }
            Type::Void | Type::Opaque(_) | Type::Function { .. } => (1, 1, true),
            Type::Other(ref name) => return fault(format!("SPIR-V has no type `{name}`")),
        };
        Ok(Layout { size, align, offsets: Rc::default(), is_native })
    }

    fn lay_out_struct(&mut self, members: &[TypeId], is_packed: bool) -> Result<Layout> {
        let (mut size, mut align, mut offsets) = (0u64, 1, Vec::new());
        let mut is_native = members.len() <= MAX_STRUCT_MEMBERS;
        for &member in members {
            let member = self.layout(member)?;
            let member_align = if is_packed { 1 } else { member.align };
            let offset = size.next_multiple_of(member_align);
            offsets.push(offset);
            (size, align) = (offset + member.size, align.max(member_align));
            is_native &= member.is_native;
        }
        Ok(Layout { size: size.next_multiple_of(align), align, offsets: offsets.into(), is_native })
    }
}
