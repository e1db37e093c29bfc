//! Kernels whose work-items cooperate through barriers and atomics.

use super::*;
use crate::job::{Argument::Local, *};

cases![nbody, reduce, scan, bitonic_sort, block_means, histogram, deposit];

const GROUP: usize = 256;

fn nbody(size: Size) -> Prepared {
    let n = size.pick(4096, GROUP);
    let bodies = random(1, n, |r| [r.f32(), r.f32(), r.f32(), r.f32() / n as f32]);
    let pull = |own: &[f32; 4]| {
        bodies.iter().fold([0f32; 4], |sum, other| {
            let d = [other[0] - own[0], other[1] - own[1], other[2] - own[2], 0.0];
            let scale = other[3] / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01).sqrt().powi(3);
            std::array::from_fn(|k| sum[k] + d[k] * scale)
        })
    };
    let arguments = [input(&bodies), Local(16 * 128), output::<f32>(4 * n)];
    (job(&[n], &[128], arguments), Expected::within(1e-4, bodies.iter().flat_map(pull)))
}

pub fn reduce(size: Size) -> Prepared {
    let n = size.pick(4_000_000, 16_000);
    let (items, groups) = (below(1000, 1, n), n.div_ceil(GROUP));
    let sums = items.chunks(GROUP).map(|group| group.iter().sum::<u32>());
    let arguments = [input(&items), int(n), Local(4 * GROUP), output::<u32>(groups)];
    (job(&[groups * GROUP], &[GROUP], arguments), Expected::exactly(sums))
}

/// A kernel that rewrites each group's elements as `reference` does.
fn by_group(n: usize, reference: fn(&mut [u32])) -> Prepared {
    let mut items = below(1 << 20, 1, n);
    let arguments = [input(&items), Local(4 * GROUP), output::<u32>(n)];
    items.chunks_mut(GROUP).for_each(reference);
    (job(&[n], &[GROUP], arguments), Expected::exactly(items))
}

pub fn scan(size: Size) -> Prepared {
    by_group(size.pick(1 << 21, 1 << 13), |group| {
        (1..group.len()).for_each(|i| group[i] += group[i - 1]);
    })
}

fn bitonic_sort(size: Size) -> Prepared {
    by_group(size.pick(1 << 18, 1 << 11), <[u32]>::sort_unstable)
}

fn block_means(size: Size) -> Prepared {
    let n = size.pick(1 << 21, 1 << 14);
    let items = floats(1, n);
    let centred = (0..n).map(|i| items[i] - items[i / 4 * 4..][..4].iter().sum::<f32>() / 4.0);
    let arguments = [input(&items), Local(4 * 4), output::<f32>(n)];
    (job(&[n], &[4], arguments), Expected::within(1e-6, centred))
}

fn histogram(size: Size) -> Prepared {
    let n = size.pick(1 << 22, 1 << 16);
    let (data, mut bins) = (bytes(n), [0u32; 256]);
    let arguments = [input(&data), int(n), in_out(&bins)];
    data.iter().for_each(|&byte| bins[byte as usize] += 1);
    (job(&[n / 64], &[GROUP], arguments), Expected::exactly(bins))
}

fn deposit(size: Size) -> Prepared {
    let (n, side) = (size.pick(1 << 20, 1 << 15), 256);
    let (positions, charges) = (floats(1, 2 * n), below(100, 2, n));
    let mut grid = vec![0u32; side * side];
    let arguments = [input(&positions), input(&charges), int(side), in_out(&grid)];
    for (position, charge) in positions.chunks(2).zip(charges) {
        let [x, y] = [0, 1].map(|k| (position[k] * side as f32) as usize);
        grid[y * side + x] += charge;
    }
    (job(&[n], &[128], arguments), Expected::exactly(grid))
}
