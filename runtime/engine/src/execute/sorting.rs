//! Deals the active work-items out to the active lanes again, in the order of their trip counts.

use super::code::{Call, Reg};
use super::machine::Machine;
use super::mask::{MAX_CHUNKS, is_set};
use crate::MAX_WORK_GROUP_SIZE;
use crate::ir::Sorting;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK};

/// Counts that agree in this many bits after their highest share a bucket.
const PRECISION: u32 = 3;
/// Higher counts are taken for this one, so that a chunk's sum fits 32 bits and a bucket 8.
const MAX_TRIPS: i32 = 1 << 24;
/// Sorting costs about as much as this many iterations of a short loop.
const COST: u64 = 3;

/// Holds for the active chunks, in which an idle lane stays where it is.
#[derive(Default)]
pub struct LaneOrder {
    is_sorted: bool,
    /// For each lane, where its work-item came from, and where the one that was there went.
    sources: Vec<u16>,
    targets: Vec<u16>,
}

impl LaneOrder {
    /// The lane's work-item has this lane in its batch.
    pub fn home(&self, lane: usize) -> usize {
        if self.is_sorted { self.sources[lane].into() } else { lane }
    }
}

#[inline(always)]
fn bucket(trips: i32) -> u8 {
    let leading_bits = |count: f32| count.to_bits() >> (f32::MANTISSA_DIGITS - 1 - PRECISION);
    (leading_bits((trips + 1) as f32) - leading_bits(1.0)) as u8
}

impl Machine<'_> {
    pub fn sorting(&mut self, call: &Call, part: Sorting) {
        match (part, call.outputs[0]) {
            (Sorting::Begin, _) => {
                let sort = for_simd!(self.job.simd, fn[][](machine: &mut Machine<'_>, trips: Reg) = machine.sort(trips));
                // SAFETY: the job's level is one that the CPU has.
                unsafe { sort(self, call.inputs[0]) }
            }
            (Sorting::End, _) => self.order.is_sorted = false,
            (Sorting::Input, Some(out)) => self.permute(call.inputs[0], out, &self.order.sources),
            (Sorting::Result, Some(out)) => self.permute(call.inputs[0], out, &self.order.targets),
            (_, None) => {}
        }
    }

    #[inline(always)]
    fn sort(&mut self, trips: Reg) {
        let trips = self.pointer::<[i32; CHUNK]>(trips.offset);
        let Machine { order, mask, job, .. } = self;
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
            lanes.extend(0..job.code.lanes as u16);
            &mut lanes[..]
        });
        for &lane in &places[..active] {
            let rank = &mut starts[usize::from(buckets[usize::from(lane)])];
            let target = places[usize::from(*rank)];
            *rank += 1;
            (sources[usize::from(target)], targets[usize::from(lane)]) = (lane, target);
        }
    }

    /// Each lane of `to` gets the value of `from` at the lane that `picks` names.
    fn permute(&self, from: Reg, to: Reg, picks: &[u16]) {
        if to.stride == 4 {
            self.permute_as::<u32>(from, to, picks)
        } else {
            self.permute_as::<u64>(from, to, picks)
        }
    }

    fn permute_as<T: Copy>(&self, from: Reg, to: Reg, picks: &[u16]) {
        let (from, to) = (self.pointer::<T>(from.offset), self.pointer::<T>(to.offset));
        for first in Bits(self.mask.chunks).map(|chunk| chunk * CHUNK) {
            // SAFETY: they are two varying registers of `T`, and each pick is one of their lanes.
            unsafe {
                if !self.order.is_sorted {
                    to.add(first).copy_from_nonoverlapping(from.add(first), CHUNK);
                    continue;
                }
                for (lane, &pick) in picks[first..][..CHUNK].iter().enumerate() {
                    to.add(first + lane).write(from.add(pick.into()).read());
                }
            }
        }
    }
}
