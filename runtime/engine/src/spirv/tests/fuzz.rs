//! A damaged module is refused, or else goes through the optimiser, its verifier, lowering and a run
//! without a panic and without touching memory that is not its own.
//!
//! `CACL_FUZZ_ROUNDS` makes the run longer.

use super::running::run_in_every_mode;
use super::*;
use crate::{BuildOptions, LinkedModules};

/// Damages the operands or the opcode of one instruction, or moves it.
fn mutate(random: &mut fastrand::Rng, instructions: &mut Vec<Vec<u32>>, bound: u32) {
    let (at, other) = (random.usize(..instructions.len()), random.usize(..instructions.len()));
    let donor = instructions[other].clone();
    let victim = &mut instructions[at];
    let word = random.usize(..victim.len());
    match random.u8(..10) {
        0 => instructions.swap(at, other),
        1 => drop(instructions.remove(at)),
        2 => victim.truncate(word + 1),
        3 => victim[0] = donor[0],
        4 => victim[0] = victim[0].wrapping_add_signed(random.i32(-8..=8)),
        5 => victim[word] = [0, 1, 63, 65, 1 << 31, u32::MAX][random.usize(..6)],
        6 => victim[word] = *donor.get(word).unwrap_or(&0),
        7 => victim[word] = victim[word].wrapping_add_signed(random.i32(-3..=3)),
        _ => victim[word] = random.u32(..bound),
    }
}

#[test]
fn damaged_modules_are_refused_or_run_safely() {
    let words = compile(include_str!("seed.cl"));
    assert_eq!(link(std::slice::from_ref(&words)).unwrap().kernels.len(), 4);
    let (header, mut rest) = words.split_at(5);
    let mut original = Vec::new();
    while let Some(&first) = rest.first() {
        original.push(rest.split_off(..first as usize >> 16).unwrap().to_vec());
    }
    original.retain(|instruction| instruction[0] as u16 != spirv::Op::Line as u16);

    let rounds = std::env::var("CACL_FUZZ_ROUNDS").map_or(600, |text| text.parse().unwrap());
    let (mut accepted, mut launches) = (0, 0);
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut instructions = original.clone();
        for _ in 0..random.usize(1..3) {
            mutate(&mut random, &mut instructions, header[3]);
        }
        for instruction in &mut instructions {
            instruction[0] = (instruction.len() as u32) << 16 | instruction[0] & 0xffff;
        }
        let module = [header, &instructions.concat()].concat();
        let outcome = std::panic::catch_unwind(|| {
            let modules = [Module::parse(&to_bytes(&module)).ok()?];
            let detect =
                ["none", "all,signed-overflow,nan"][seed as usize / 4 % 2].parse().unwrap();
            let options = BuildOptions {
                coverage: seed % 4 == 0,
                costs: seed % 5 == 0,
                describes_elements: true,
                debug: seed % 3 == 0,
                detect,
            };
            let program = LinkedModules::build(&modules, &options).ok()?;
            Some(program.kernels().iter().map(|kernel| run_in_every_mode(kernel)).sum::<usize>())
        });
        if let Some(count) = outcome.unwrap_or_else(|_| panic!("seed {seed}")) {
            (accepted, launches) = (accepted + 1, launches + count as u64);
        }
    }
    assert!(launches > 10 * accepted, "{launches} launches of {accepted} modules");
    assert!((rounds / 20..rounds * 19 / 20).contains(&accepted), "{accepted} accepted");
}
