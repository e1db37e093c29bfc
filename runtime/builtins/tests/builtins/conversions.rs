//! Each rounding picks the right one of the two numbers around its input.

use crate::inputs::{float, from_word, levels};
use crate::levels::Row;
use cacl_builtins::Math::{self, *};
use cacl_builtins::Op;
use cacl_builtins::lanes::{CHUNK, Operands, Width};
use fastrand::Rng;
use std::array::from_fn;

/// Of a non-negative half. Infinity counts as the next power of two, as it does for rounding.
fn half_value(half: u64) -> f64 {
    let (exponent, fraction) = ((half >> 10) as i32, (half & 0x3ff) as f64);
    let leading = if exponent == 0 { 0.0 } else { 1024.0 };
    (leading + fraction) * 2f64.powi(exponent.max(1) - 25)
}

#[test]
fn every_half_and_every_gap_between_two() {
    let singles = [
        Row::Op(Op::NarrowToHalf),
        Row::Math(F32ToF16Zero),
        Row::Math(F32ToF16Up),
        Row::Math(F32ToF16Down),
    ];
    let doubles = [F64ToF16Even, F64ToF16Zero, F64ToF16Up, F64ToF16Down].map(Row::Math);
    let (widen_single, widen_double) = (Row::Op(Op::WidenHalf), Row::Math(F16ToF64));
    for (rows, widen, width) in
        [(singles, widen_single, Width::W32), (doubles, widen_double, Width::W64)]
    {
        let word = |x| crate::inputs::to_word(x, width);
        let check = |input: u64, nearest: u64, low: u64, high: u64| {
            let round = |input| rows.map(|row| row.evaluate([input, 0, 0]));
            assert_eq!(round(input), [nearest, low, high, low], "{input:x}");
            assert_eq!(
                round(input | word(-0.0)),
                [nearest, low, low, high].map(|half| half | 0x8000)
            );
        };
        for low in 0..0x7c00 {
            let (value, high) = (half_value(low), low + 1);
            assert_eq!(widen.evaluate([low | 0x8000, 0, 0]), word(-value));
            let middle = word((value + half_value(high)) / 2.0);
            check(word(value), low, low, low);
            check(word(value) + 1, low, low, high);
            check(middle - 1, low, low, high);
            check(middle, low + low % 2, low, high);
            check(middle + 1, high, low, high);
        }
        check(word(f64::INFINITY) - 1, 0x7c00, 0x7bff, 0x7c00);
        check(word(f64::INFINITY), 0x7c00, 0x7c00, 0x7c00);
        assert_eq!(widen.evaluate([0x7c00, 0, 0]), word(f64::INFINITY));
        for row in rows {
            let half = row.evaluate([word(f64::INFINITY) + 1, 0, 0]);
            assert!(from_word(widen.evaluate([half, 0, 0]), width).is_nan());
        }
    }
}

/// `exact` turns a result into a type that also holds the input `x`.
fn check_directed<T: PartialOrd + Default + std::fmt::Debug>(
    rows: [Math; 3],
    word: u64,
    x: T,
    exact: fn(f64) -> T,
) {
    let width = rows[0].output();
    let [zero, up, down] = rows.map(|row| row.evaluate([word, 0, 0]));
    let [high, low] = [up, down].map(|word| exact(from_word(word, width)));
    let is_tight = up.abs_diff(down) == 1 && low < x && x < high;
    assert!(is_tight || (low == x && up == down), "{rows:?} of {x:?}: {low:?}, {high:?}");
    assert_eq!(zero, if x < T::default() { up } else { down });
}

#[test]
fn directed_roundings() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..100_000 {
        let word = float(&mut rng, Width::W64);
        if !f64::from_bits(word).is_nan() {
            check_directed(
                [F64ToF32Zero, F64ToF32Up, F64ToF32Down],
                word,
                f64::from_bits(word),
                |x| x,
            );
        }
        let word = (rng.i64(..) >> rng.u32(..64) << rng.u32(..40)) as u64;
        let integer = |rows, x: i128| check_directed(rows, word, x, |x| x as i128);
        integer([S32ToF32Zero, S32ToF32Up, S32ToF32Down], (word as i32).into());
        integer([U32ToF32Zero, U32ToF32Up, U32ToF32Down], (word as u32).into());
        integer([S64ToF32Zero, S64ToF32Up, S64ToF32Down], (word as i64).into());
        integer([U64ToF32Zero, U64ToF32Up, U64ToF32Down], word.into());
        integer([S64ToF64Zero, S64ToF64Up, S64ToF64Down], (word as i64).into());
        integer([U64ToF64Zero, U64ToF64Up, U64ToF64Down], word.into());
    }
}

#[test]
fn a_half_keeps_its_bits_through_the_exact_pair() {
    for half in 0..=0xffff {
        let float = Op::WidenHalfExactly.evaluate([half, 0, 0]);
        assert_eq!(Op::NarrowToHalfExactly.evaluate([float, 0, 0]), half);
    }
}

#[test]
fn a_multiply_add_of_halves_is_rounded_once() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut differs_from_floats, mut cases) = (0, Vec::new());
    for _ in 0..200_000 {
        // Few bits in the factors put many products halfway between two halves.
        let halves = [0x7be0, 0xfbc1, 0x8fff].map(|bits| u64::from(rng.u16(..) & bits));
        let floats = halves.map(|half| Op::WidenHalf.evaluate([half, 0, 0]));
        let [a, b, c] = floats.map(|float| from_word(float, Width::W32));
        let expected = F64ToF16Even.evaluate([(a * b + c).to_bits(), 0, 0]);
        let rounded = |op: Op| Op::NarrowToHalf.evaluate([op.evaluate(floats), 0, 0]);
        assert_eq!(rounded(Op::FmaHalf), expected, "{halves:x?}");
        cases.push((floats, expected));
        differs_from_floats += usize::from(rounded(Op::Fma32) != expected);
    }
    assert!(differs_from_floats > 0, "no case needed the correction");
    for (cases, simd) in cases.chunks_exact(CHUNK).zip(levels().into_iter().cycle()) {
        #[repr(align(64))]
        struct Registers([[u32; CHUNK]; 4]);
        let mut registers =
            Registers(from_fn(|input| from_fn(|lane| cases[lane].0[input % 3] as u32)));
        let operands = Operands { out: 3 * 128, inputs: [0, 128, 2 * 128] };
        // SAFETY: the four registers hold one chunk each.
        unsafe {
            Op::FmaHalf.varying(simd, 0).unwrap()(registers.0.as_mut_ptr().cast(), &operands, 1)
        };
        for (&result, &(floats, expected)) in registers.0[3].iter().zip(cases) {
            assert_eq!(
                Op::NarrowToHalf.evaluate([result.into(), 0, 0]),
                expected,
                "{floats:x?} at {simd:?}"
            );
        }
    }
}
