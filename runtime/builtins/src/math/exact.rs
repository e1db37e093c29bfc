//! Functions whose results are exact.

use super::convert::half_to_float;

macro_rules! fract {
    ($name:ident, $float:ty) => {
        #[inline(always)]
        pub fn $name(x: $float) -> $float {
            let part = (x - x.floor()).min(<$float>::next_down(1.0));
            let part = if x.is_infinite() | (x == 0.0) {
                <$float>::copysign(0.0, x)
            } else {
                part
            };
            if x.is_nan() { x } else { part }
        }
    };
}
fract!(fract32, f32);
fract!(fract64, f64);

#[inline(always)]
pub fn nextafter16(x: u32, y: u32) -> u32 {
    let (from, to) = (half_to_float(x), half_to_float(y));
    let step = if (from < to) == (from > 0.0) { 1 } else { -1 };
    let next = if from == 0.0 {
        y & 0x8000 | 1
    } else {
        x.wrapping_add_signed(step)
    };
    let next = if from == to { y } else { next };
    if from.is_nan() | to.is_nan() {
        0x7e00
    } else {
        next & 0xffff
    }
}
