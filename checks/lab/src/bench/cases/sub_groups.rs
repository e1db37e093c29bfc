//! Kernels that use sub-groups, which Oclgrind lacks.

use super::*;
use crate::job::*;

cases![sub_group_sum, sub_group_matvec, shuffle_scan, shuffle_sort];

fn sub_group_sum(size: Size) -> Prepared {
    cooperative::reduce(size)
}

fn sub_group_matvec(size: Size) -> Prepared {
    let (rows, columns) = (size.pick(8192, 64), 512);
    let (matrix, x) = (floats(1, rows * columns), floats(2, columns));
    let y = matrix.chunks(columns).map(|row| row.iter().zip(&x).map(|(a, b)| a * b).sum::<f32>());
    let arguments = [input(&matrix), input(&x), int(columns), output::<f32>(rows)];
    (job(&[32 * rows], &[256], arguments), Expected::within(1e-4, y))
}

fn shuffle_scan(size: Size) -> Prepared {
    cooperative::scan(size)
}

fn shuffle_sort(size: Size) -> Prepared {
    let n = size.pick(1 << 21, 1 << 13);
    let mut items = below(1 << 20, 1, n);
    let arguments = [input(&items), output::<u32>(n)];
    items.chunks_mut(16).for_each(<[u32]>::sort_unstable);
    (job(&[n], &[256], arguments), Expected::exactly(items))
}
