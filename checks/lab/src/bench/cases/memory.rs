//! Kernels whose time goes to streaming and gathering.

use super::*;
use crate::job::*;

cases![triad, grayscale, transform, gather, spmv, binary_search];

fn triad(size: Size) -> Prepared {
    let n = size.pick(1 << 23, 1 << 16);
    let (a, b) = (floats(1, n), floats(2, n));
    let arguments = [input(&a), input(&b), value(3f32), output::<f32>(n)];
    let expected = Expected::within(1e-6, (0..n).map(|i| a[i] + 3.0 * b[i]));
    (job(&[n], &[256], arguments), expected)
}

fn grayscale(size: Size) -> Prepared {
    let n = size.pick(4_000_000, 50_000);
    let pixels = bytes(4 * n);
    let luma = |p: &[u8]| 0.299 * p[0] as f32 + 0.587 * p[1] as f32 + 0.114 * p[2] as f32;
    let arguments = [input(&pixels), int(n), output::<u8>(n)];
    let expected = Expected::texels(pixels.chunks(4).map(luma));
    (job(&[n.next_multiple_of(128)], &[128], arguments), expected)
}

fn transform(size: Size) -> Prepared {
    let n = size.pick(1 << 21, 1 << 15);
    let (vertices, matrix) = (floats(1, 4 * n), floats(2, 16));
    let product = |i| (0..4).map(|k| matrix[4 * k + i % 4] * vertices[i / 4 * 4 + k]).sum::<f32>();
    let arguments = [input(&vertices), input(&matrix), output::<f32>(4 * n)];
    (job(&[n], &[], arguments), Expected::within(1e-5, (0..4 * n).map(product)))
}

fn gather(size: Size) -> Prepared {
    let n = size.pick(1 << 22, 1 << 16);
    let (table, indices) = (floats(1, n / 16), below(n / 16, 2, n));
    let arguments = [input(&table), input(&indices), output::<f32>(n)];
    let expected = Expected::exactly(indices.iter().map(|&i| table[i as usize]));
    (job(&[n], &[], arguments), expected)
}

fn spmv(size: Size) -> Prepared {
    let n = size.pick(1 << 17, 1 << 12);
    let mut starts = vec![0];
    for length in below(48, 1, n) {
        starts.push(starts[starts.len() - 1] + length);
    }
    let count = starts[n] as usize;
    let (columns, values, x) = (below(n, 2, count), floats(3, count), floats(4, n));
    let term = |i: u32| values[i as usize] * x[columns[i as usize] as usize];
    let sums = starts.windows(2).map(|row| (row[0]..row[1]).map(term).sum::<f32>());
    let arguments = [input(&starts), input(&columns), input(&values), input(&x), output::<f32>(n)];
    (job(&[n], &[64], arguments), Expected::within(1e-4, sums))
}

fn binary_search(size: Size) -> Prepared {
    let (count, n) = (size.pick(200_000, 20_000), size.pick(1 << 19, 1 << 12));
    let (mut table, keys) = (below(1 << 30, 1, count), below(1 << 30, 2, n));
    table.sort_unstable();
    let positions = keys.iter().map(|key| table.partition_point(|x| x < key) as u32);
    let arguments = [input(&table), int(count), input(&keys), output::<u32>(n)];
    (job(&[n], &[256], arguments), Expected::exactly(positions))
}
