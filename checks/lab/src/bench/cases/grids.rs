//! Kernels over matrices, grids and images.

use super::*;
use crate::job::*;

cases![
    matmul_naive,
    matmul_tiled,
    matvec,
    transpose,
    stencil,
    convolve,
    median,
    image_blur,
    image_resize
];

/// The points of a square, row by row.
pub fn square(side: usize) -> impl Iterator<Item = (isize, isize)> {
    let side = side as isize;
    (0..side).flat_map(move |y| (0..side).map(move |x| (x, y)))
}

/// The index of the nearest point of a square.
fn clamped(side: usize, x: isize, y: isize) -> usize {
    let [x, y] = [x, y].map(|at| at.clamp(0, side as isize - 1) as usize);
    y * side + x
}

/// The indices around a point, row by row.
fn window(side: usize, (x, y): (isize, isize), radius: isize) -> impl Iterator<Item = usize> {
    let offsets = square(2 * radius as usize + 1);
    offsets.map(move |(dx, dy)| clamped(side, x + dx - radius, y + dy - radius))
}

/// Two square matrices and their product.
pub fn matrix_product(n: usize) -> (Vec<f32>, Vec<f32>, Expected) {
    let (a, b, mut c) = (floats(1, n * n), floats(2, n * n), vec![0f32; n * n]);
    for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) {
        for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
            c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
        }
    }
    (a, b, Expected::within(1e-4, c))
}

fn matmul_naive(size: Size) -> Prepared {
    let n = size.pick(448, 48);
    let (a, b, expected) = matrix_product(n);
    let arguments = [input(&a), input(&b), int(n), output::<f32>(n * n)];
    (job(&[n, n], &[16, 16], arguments), expected)
}

fn matmul_tiled(size: Size) -> Prepared {
    matmul_naive(size)
}

fn matvec(size: Size) -> Prepared {
    let n = size.pick(2560, 320);
    let (a, x) = (floats(1, n * n), floats(2, n));
    let dot = |row: &[f32]| row.iter().zip(&x).map(|(a, x)| a * x).sum::<f32>();
    let arguments = [input(&a), input(&x), int(n), output::<f32>(n)];
    (job(&[n], &[64], arguments), Expected::within(1e-4, a.chunks(n).map(dot)))
}

fn transpose(size: Size) -> Prepared {
    let n = size.pick(2000, 192);
    let matrix = floats(1, n * n);
    let arguments = [input(&matrix), int(n), output::<f32>(n * n)];
    let expected = Expected::exactly(square(n).map(|(x, y)| matrix[clamped(n, y, x)]));
    (job(&[n, n], &[16, 16], arguments), expected)
}

fn stencil(size: Size) -> Prepared {
    let n = size.pick(2000, 150);
    let grid = floats(1, n * n);
    let at = |x, y| grid[clamped(n, x, y)];
    let step =
        |(x, y)| 0.6 * at(x, y) + 0.1 * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
    let arguments = [input(&grid), int(n), int(n), output::<f32>(n * n)];
    let global = [n.next_multiple_of(32), n.next_multiple_of(8)];
    (job(&global, &[32, 8], arguments), Expected::within(1e-5, square(n).map(step)))
}

fn convolve(size: Size) -> Prepared {
    let n = size.pick(1024, 64);
    let (grid, weights) = (floats(1, n * n), floats(2, 25));
    let sum = |at| window(n, at, 2).zip(&weights).map(|(i, w)| grid[i] * w).sum::<f32>();
    let arguments = [input(&grid), input(&weights), int(2), output::<f32>(n * n)];
    (job(&[n, n], &[], arguments), Expected::within(1e-5, square(n).map(sum)))
}

fn median(size: Size) -> Prepared {
    let n = size.pick(512, 48);
    let grid = bytes(n * n);
    let middle = |at| {
        let mut values: Vec<_> = window(n, at, 1).map(|i| grid[i]).collect();
        *values.select_nth_unstable(4).1
    };
    let arguments = [input(&grid), int(n), int(n), output::<u8>(n * n)];
    (job(&[n, n], &[8, 8], arguments), Expected::exactly(square(n).map(middle)))
}

fn image_blur(size: Size) -> Prepared {
    let n = size.pick(512, 64);
    let texels = bytes(4 * n * n);
    let mean = |at, c| window(n, at, 1).map(|i| texels[4 * i + c] as f32).sum::<f32>() / 9.0;
    let means = square(n).flat_map(|at| [0, 1, 2, 3].map(|c| mean(at, c)));
    let arguments = [input_image(n, &texels), output_image(n)];
    (job(&[n, n], &[16, 16], arguments), Expected::texels(means))
}

fn image_resize(size: Size) -> Prepared {
    let n = size.pick(384, 64);
    let texels = bytes(4 * n * n);
    // At twice the size, each sample is a quarter of a texel from the nearest centre.
    let taps = |at: isize| [(at / 2, 0.75), (at / 2 + at % 2 * 2 - 1, 0.25)];
    let sample = |(x, y), c: usize| {
        let row = |y| taps(x).map(|(x, w)| w * texels[4 * clamped(n, x, y) + c] as f32);
        taps(y).map(|(y, w)| w * row(y).iter().sum::<f32>()).iter().sum()
    };
    let samples = square(2 * n).flat_map(|at| [0, 1, 2, 3].map(|c| sample(at, c)));
    let arguments = [input_image(n, &texels), output_image(2 * n)];
    (job(&[2 * n, 2 * n], &[], arguments), Expected::texels(samples))
}
