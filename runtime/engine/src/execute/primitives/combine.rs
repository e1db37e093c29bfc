//! Specialises a loop over lanes for each operation that atomics and collectives commonly use.

/// Evaluates `$body` with `$combine` bound to the operation as a closure on two words.
macro_rules! with_operation {
    ($op:expr, |$combine:ident| $body:expr) => {
        with_operation!(@each $op, $combine, $body,
            Add32 Sub32 UMin32 UMax32 SMin32 SMax32 And32 Or32 Xor32 FAdd32 FMin32 FMax32 Add64 FAdd64)
    };
    (@each $op:expr, $combine:ident, $body:expr, $($known:ident)*) => {
        match $op {
            $($crate::code::Op::$known => {
                let $combine = |a: u64, b: u64| $crate::code::Op::$known.evaluate_inline([a, b, 0]);
                $body
            })*
            other => {
                let $combine = |a: u64, b: u64| other.evaluate([a, b, 0]);
                $body
            }
        }
    };
}
