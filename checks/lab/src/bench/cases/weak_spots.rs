//! Kernels that each isolate something that is hard for an interpreter. They have tables of their
//! own, and are in no mean.

use super::*;
use crate::job::*;

cases![serial_loop, half_series, float_series];

fn serial_loop(size: Size) -> Prepared {
    let items = below(1 << 30, 1, size.pick(1 << 20, 1 << 10));
    let hash = items.iter().fold(0u32, |hash, item| (hash ^ item).wrapping_mul(16777619));
    let arguments = [input(&items), int(items.len()), output::<u32>(1)];
    (job(&[64], &[64], arguments), Expected::exactly([hash]))
}

fn series(size: Size, error: f64) -> Prepared {
    let (n, terms) = (size.pick(1 << 20, 1 << 10), 64);
    let x = random(1, n, |r| 0.9 * r.f32());
    let sums = x.iter().map(|x| x * (1.0 - x.powi(terms as i32)));
    let arguments = [input(&x), int(terms), output::<f32>(n)];
    (job(&[n], &[256], arguments), Expected::within(error, sums))
}

fn half_series(size: Size) -> Prepared {
    series(size, 1e-2)
}

fn float_series(size: Size) -> Prepared {
    series(size, 1e-5)
}
