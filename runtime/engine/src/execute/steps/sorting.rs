//! Sorts the active work-items among the active lanes by trip count, for the `sort_lanes` pass.

use crate::MAX_WORK_GROUP_SIZE;
use crate::code::Reg;
use crate::execute::batch::mask::{MAX_CHUNKS, is_set};
use crate::execute::state::{Machine, Permutation};
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK};

/// Counts that agree in this many bits after their highest share a bucket.
const PRECISION: u32 = 3;
/// Higher counts are taken for this one, so that a chunk's sum fits 32 bits and a bucket 8.
const MAX_TRIPS: i32 = 1 << 24;
/// Sorting costs about as much as this many iterations of a short loop.
const COST: u64 = 3;

#[inline(always)]
fn bucket(trips: i32) -> u8 {
    let leading_bits = |count: f32| count.to_bits() >> (f32::MANTISSA_DIGITS - 1 - PRECISION);
    (leading_bits((trips + 1) as f32) - leading_bits(1.0)) as u8
}

pub fn sort(machine: &mut Machine, trips: Reg) {
    let sort = for_simd!(machine.job.simd, fn[][](machine: &mut Machine<'_>, trips: Reg) = counting_sort(machine, trips));
    // SAFETY: the job's level is one that the CPU has.
    unsafe { sort(machine, trips) }
}

#[inline(always)]
fn counting_sort(machine: &mut Machine, trips: Reg) {
    let trips = machine.pointer::<[i32; CHUNK]>(trips.offset);
    let Machine { permutation: order, mask, job, .. } = machine;
    let mut buckets = [[0u8; CHUNK]; MAX_CHUNKS];
    let (mut useful, mut spent, mut most) = (0, 0, 0);
    for chunk in Bits(mask.chunks) {
        // SAFETY: it is a varying register of 32 bits, and holds the active chunks.
        let (trips, word) = (unsafe { trips.add(chunk).read() }, mask.word(chunk));
        let (mut sum, mut longest) = (0, 0);
        for lane in 0..CHUNK {
            let trips = if is_set(word, lane) { trips[lane].clamp(0, MAX_TRIPS) } else { 0 };
            (sum, longest) = (sum + trips, longest.max(trips));
            buckets[chunk][lane] = bucket(trips);
        }
        useful += sum as u64;
        spent += longest as u64 * u64::from(word.count_ones());
        most = most.max(longest);
    }
    // A single chunk gains nothing, and buckets leave some waste of their own.
    order.is_sorted = mask.chunks.count_ones() > 1
        && spent > useful + (useful >> PRECISION) + COST * mask.count();
    if !order.is_sorted {
        return;
    }

    let buckets = buckets.as_flattened();
    let (mut starts, mut places, mut active) = ([0u16; 256], [0u16; MAX_WORK_GROUP_SIZE], 0);
    mask.each(|lane| {
        starts[usize::from(buckets[lane])] += 1;
        places[active] = lane as u16;
        active += 1;
    });
    let mut before = 0;
    for start in &mut starts[..=bucket(most).into()] {
        before += std::mem::replace(start, before);
    }
    let [sources, targets] = [&mut order.sources, &mut order.targets].map(|lanes| {
        lanes.clear();
        lanes.extend(0..job.registers.lanes as u16);
        &mut lanes[..]
    });
    for &lane in &places[..active] {
        let rank = &mut starts[usize::from(buckets[usize::from(lane)])];
        let target = places[usize::from(*rank)];
        *rank += 1;
        (sources[usize::from(target)], targets[usize::from(lane)]) = (lane, target);
    }
}

pub fn permute(machine: &Machine, from: Reg, to: Reg, is_back: bool) {
    let Permutation { sources, targets, .. } = &machine.permutation;
    let permute = if to.stride == 4 { permute_as::<u32> } else { permute_as::<u64> };
    permute(machine, from, to, if is_back { targets } else { sources })
}

/// Each lane of `to` gets the value of `from` at the lane that `picks` names.
fn permute_as<T: Copy>(machine: &Machine, from: Reg, to: Reg, picks: &[u16]) {
    let (from, to) = (machine.pointer::<T>(from.offset), machine.pointer::<T>(to.offset));
    for first in Bits(machine.mask.chunks).map(|chunk| chunk * CHUNK) {
        // SAFETY: they are two varying registers of `T`, and each pick is one of their lanes.
        unsafe {
            if !machine.permutation.is_sorted {
                to.add(first).copy_from_nonoverlapping(from.add(first), CHUNK);
                continue;
            }
            for (lane, &pick) in picks[first..][..CHUNK].iter().enumerate() {
                to.add(first + lane).write(from.add(pick.into()).read());
            }
        }
    }
}
