//! Every SIMD level gives the bits that the constant folder gives.

use crate::inputs::{float, from_word, levels};
use cacl_builtins::Math;
use cacl_builtins::lanes::{CHUNK, Operands};
use fastrand::Rng;

const LANES: usize = 32 * CHUNK;
const REGISTER: usize = 8 * LANES;

#[repr(align(64))]
struct Registers([u8; 3 * REGISTER]);

#[test]
fn loops_agree_with_one_lane_at_a_time() {
    let mut rng = Rng::with_seed(1);
    let operands = Operands { out: 2 * REGISTER as u32, inputs: [0, REGISTER as u32, 0] };
    for &row in Math::ALL {
        let mut registers = Registers([0; _]);
        let mut inputs = vec![[0; 3]; LANES];
        for (lane, words) in inputs.iter_mut().enumerate() {
            for (index, &width) in row.inputs().iter().enumerate() {
                words[index] = float(&mut rng, width);
                registers.0[index * REGISTER + lane * width.bytes()..][..width.bytes()]
                    .copy_from_slice(&words[index].to_le_bytes()[..width.bytes()]);
            }
        }
        for simd in levels() {
            let run = row.varying(simd, 0).unwrap();
            // SAFETY: the three registers are aligned, and hold 32 chunks of either width.
            unsafe { run(registers.0.as_mut_ptr(), &operands, u32::MAX) };
            let results = registers.0[2 * REGISTER..].chunks(row.output().bytes());
            for (words, bytes) in inputs.iter().zip(results) {
                let got = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                let expected = row.evaluate(*words);
                // Which NaN comes out depends on the order of an instruction's operands.
                let are_nan =
                    [got, expected].iter().all(|&word| from_word(word, row.output()).is_nan());
                assert!(
                    got == expected || are_nan,
                    "{row:?}{words:x?} at {simd:?}: {got:x}, not {expected:x}"
                );
            }
        }
    }
}
