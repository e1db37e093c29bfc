//! Keeps a chain of arithmetic on halves in floats. Each result is still rounded to a half, but not
//! packed into 16 bits and unpacked again.

use super::Editor;
use crate::ir::{Op::*, Value};

const HALF_SIGN: u64 = 0x8000;

impl Editor<'_> {
    /// The half as a float, if that takes no unpacking.
    pub(super) fn widened_half(&mut self, half: Value, depth: u32) -> Option<Value> {
        if let Some(bits) = self.function.as_constant(half) {
            return Some(self.constant(WidenHalf.evaluate([bits, 0, 0]), WidenHalf.output()));
        }
        let (op, [a, b, c]) = self.parts(half).filter(|_| depth > 0)?;
        Some(match (op, self.function.as_constant(b)) {
            (NarrowToHalf, _) => self.op(RoundToHalf, &[a]),
            (NarrowToHalfExactly, _) => a,
            (Xor32, Some(HALF_SIGN)) => {
                let float = self.widened_half(a, depth - 1)?;
                self.with_constant([Xor32; 2], float, HALF_SIGN << 16)
            }
            (And32, Some(magnitude)) if magnitude == HALF_SIGN - 1 => {
                let float = self.widened_half(a, depth - 1)?;
                self.with_constant([And32; 2], float, (HALF_SIGN << 16) - 1)
            }
            (Select32, _) => {
                let choices = [self.widened_half(b, depth - 1)?, self.widened_half(c, depth - 1)?];
                self.op(Select32, &[a, choices[0], choices[1]])
            }
            _ => return None,
        })
    }
}
