//! Every SIMD level gives the bits that the constant folder gives, in a lane loop and in a chain.

use crate::inputs::{float, from_word, integer, levels};
use cacl_builtins::lanes::{
    Bits, CHUNK, Chain, Course, Held, LaneFn, Link, LinkFn, Operands, ScalarFn, ScalarLink, Simd,
    Width,
};
use cacl_builtins::{Math, Op};
use fastrand::Rng;

const LANES: usize = 32 * CHUNK;
const REGISTER: usize = 8 * LANES;
const OPERANDS: Operands =
    Operands { out: 3 * REGISTER as u32, inputs: [0, REGISTER as u32, 2 * REGISTER as u32] };

#[repr(align(64))]
struct Registers([u8; 4 * REGISTER]);

/// A row of either table.
#[derive(Clone, Copy, Debug)]
pub enum Row {
    Op(Op),
    Math(Math),
}

macro_rules! methods {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $out:ty;)*) => {$(
        pub fn $name(self, $($argument: $ty),*) -> $out {
            match self {
                Row::Op(op) => op.$name($($argument),*),
                Row::Math(math) => math.$name($($argument),*),
            }
        }
    )*};
}

impl Row {
    methods! {
        inputs() -> &'static [Width];
        output() -> Width;
        evaluate(inputs: [u64; 3]) -> u64;
        varying(simd: Simd, uniform: u8) -> Option<LaneFn>;
        scalar(simd: Simd, held: Option<usize>) -> ScalarFn;
        link(simd: Simd, held: usize, uniform: u8) -> Option<LinkFn>;
    }
}

/// Fills the inputs, of which those with a bit in `uniform` are uniform, and gives each lane's.
fn fill(registers: &mut Registers, row: Row, uniform: u8, rng: &mut Rng) -> Vec<[u64; 3]> {
    let mut inputs = vec![[0; 3]; LANES];
    for (index, &width) in row.inputs().iter().enumerate() {
        let register = &mut registers.0[index * REGISTER..];
        let is_uniform = uniform >> index & 1 != 0;
        for lane in 0..LANES {
            let word = if width.bytes() < 4 || rng.u8(..4) == 0 {
                integer(rng) as u64 & width.ones()
            } else {
                float(rng, width)
            };
            inputs[lane][index] = if is_uniform && lane > 0 { inputs[0][index] } else { word };
            let (start, bytes) =
                if is_uniform { (0, 8) } else { (lane * width.bytes(), width.bytes()) };
            register[start..][..bytes].copy_from_slice(&inputs[lane][index].to_le_bytes()[..bytes]);
        }
    }
    inputs
}

/// Checks the results in these chunks, and clears them all.
fn check(registers: &mut Registers, row: Row, expected: &[u64], chunks: u32, how: &str) {
    let (width, results) = (row.output(), &mut registers.0[OPERANDS.out as usize..]);
    for lane in Bits(chunks).flat_map(|chunk| chunk * CHUNK..(chunk + 1) * CHUNK) {
        let bytes = &results[lane * width.bytes()..][..width.bytes()];
        let got = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        // Which NaN comes out depends on the order of an instruction's operands.
        let are_nan = [got, expected[lane]].iter().all(|&word| from_word(word, width).is_nan());
        assert!(
            got == expected[lane] || are_nan,
            "{row:?} {how}, lane {lane}: {got:x}, not {:x}",
            expected[lane]
        );
    }
    results.fill(0x55);
}

#[test]
fn loops_and_links_agree_with_one_lane_at_a_time() {
    let (mut rng, mut registers) = (Rng::with_seed(1), Registers([0; _]));
    for row in Op::ALL.iter().copied().map(Row::Op).chain(Math::ALL.iter().copied().map(Row::Math))
    {
        for uniform in
            (0..1 << row.inputs().len()).filter(|&it| row.varying(levels()[0], it).is_some())
        {
            let inputs = fill(&mut registers, row, uniform, &mut rng);
            let expected: Vec<u64> = inputs.iter().map(|&words| row.evaluate(words)).collect();
            for simd in levels() {
                let run = row.varying(simd, uniform).unwrap();
                // SAFETY: the registers are aligned, and hold 32 chunks of any width.
                unsafe { run(registers.0.as_mut_ptr(), &OPERANDS, u32::MAX) };
                check(
                    &mut registers,
                    row,
                    &expected,
                    u32::MAX,
                    &format!("at {simd:?}, mix {uniform}"),
                );
                for link in (0..3).filter_map(|held| row.link(simd, held, uniform)) {
                    let links =
                        vec![Link { run: link, operands: OPERANDS, reads: true, writes: true }];
                    let chain =
                        Chain::new(simd, row.output(), links, vec![(run, OPERANDS)], None).unwrap();
                    let chunks = rng.u32(..) | 0xff;
                    // SAFETY: as above.
                    unsafe { chain.run(registers.0.as_mut_ptr(), chunks) };
                    check(
                        &mut registers,
                        row,
                        &expected,
                        chunks,
                        &format!("chained at {simd:?}, mix {uniform}"),
                    );
                }
            }
        }
    }
}

#[test]
fn threaded_code_agrees_whichever_input_it_holds() {
    let (mut rng, mut registers) = (Rng::with_seed(2), Registers([0; _]));
    for row in Op::ALL.iter().copied().map(Row::Op).chain(Math::ALL.iter().copied().map(Row::Math))
    {
        let inputs = fill(&mut registers, row, 0, &mut rng);
        for (&[a, b, c], simd) in inputs[..60].iter().zip(levels().into_iter().cycle()) {
            for held in (0..row.inputs().len()).map(Some).chain([None]) {
                let (mut words, operands) =
                    ([a, b, c, 0], Operands { out: 24, inputs: [0, 8, 16] });
                let links = [
                    ScalarLink { run: row.scalar(simd, held), operands, extra: [0; 4] },
                    ScalarLink::STOP,
                ];
                let (value, course) =
                    (Held::new(words[held.unwrap_or(3)]), Course { top: links.as_ptr(), fuel: 0 });
                // SAFETY: the operands are within `words`, and the last link returns.
                unsafe {
                    ScalarLink::run_from(links.as_ptr(), words.as_mut_ptr().cast(), value, course)
                };
                let results = [words[3], row.evaluate([a, b, c])];
                let are_nan = results.iter().all(|&word| from_word(word, row.output()).is_nan());
                assert!(
                    results[0] == results[1] || are_nan,
                    "{row:?} of {a:x}, {b:x}, {c:x} holding {held:?}"
                );
            }
        }
    }
}

#[test]
fn division_is_exact_on_both_sides_of_a_multiple() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..100_000 {
        let divisor = (rng.u32(..) >> rng.u32(..32)).max(1);
        let a = (rng.u32(..) / divisor * divisor).wrapping_sub(rng.u32(..2));
        assert_eq!(Op::UDiv32.evaluate([a.into(), divisor.into(), 0]), (a / divisor).into());
        let (b, a) = (
            divisor as i32,
            (rng.i32(..).wrapping_div(divisor as i32)).wrapping_mul(divisor as i32),
        );
        for a in [a, a.wrapping_sub(1), a.wrapping_add(1)] {
            let inputs = [a, b, 0].map(|it| u64::from(it as u32));
            assert_eq!(Op::SDiv32.evaluate(inputs) as i32, a.wrapping_div(b), "{a} / {b}");
        }
    }
}
