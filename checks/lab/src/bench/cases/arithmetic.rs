//! Kernels whose time goes to arithmetic and branches.

use super::{grids::square, *};
use crate::job::*;
use std::f64::consts::TAU;

cases![mandelbrot, collatz, raycast, black_scholes, dft, orbit, sha1, monte_carlo, polynomial];

fn mandelbrot(size: Size) -> Prepared {
    let (n, limit) = (size.pick(512, 48), 256);
    let step = 3.0 / n as f32;
    let escape = |(px, py): (isize, isize)| {
        let (cx, cy) = (px as f32 * step - 2.0, py as f32 * step - 1.5);
        let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + cx, 2.0 * x * y + cy));
        let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(limit);
        orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as i32
    };
    let arguments = [value(step), int(limit), output::<i32>(n * n)];
    let expected = Expected::exactly(square(n).map(escape)).with_outliers(0.01);
    (job(&[n, n], &[16, 16], arguments), expected)
}

fn collatz(size: Size) -> Prepared {
    let n = size.pick(1 << 17, 1 << 11);
    let next = |&x: &u64| (x != 1).then_some(if x % 2 == 0 { x / 2 } else { 3 * x + 1 });
    let steps = (1..=n as u64).map(|x| std::iter::successors(Some(x), next).count() as u32 - 1);
    (job(&[n], &[64], [output::<u32>(n)]), Expected::exactly(steps))
}

fn raycast(size: Size) -> Prepared {
    let (n, count) = (size.pick(640, 48), 32);
    let spheres = random(1, count, |r| {
        [6.0 * r.f32() - 3.0, 6.0 * r.f32() - 3.0, 6.0 + 3.0 * r.f32(), 0.3 + 0.5 * r.f32()]
    });
    let dot = |a: &[f32], b: &[f32]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let unit = |v: [f32; 3]| v.map(|x| x / dot(&v, &v).sqrt());
    let shade = |(x, y): (isize, isize)| {
        let ray = unit([x as f32 / n as f32 - 0.5, y as f32 / n as f32 - 0.5, 1.0]);
        let hits = spheres.iter().filter_map(|s| {
            let along = dot(s, &ray);
            let gap = s[3] * s[3] - (dot(s, s) - along * along);
            (gap >= 0.0).then(|| (along - gap.sqrt(), s))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(distance, s)| {
            let normal = unit([0, 1, 2].map(|k| ray[k] * distance - s[k]));
            dot(&normal, &[0.0, 0.6, -0.8]).max(0.1)
        })
    };
    let arguments = [input(&spheres), int(count), output::<f32>(n * n)];
    let expected = Expected::within(5e-3, square(n).map(shade)).with_outliers(0.002);
    (job(&[n, n], &[8, 8], arguments), expected)
}

fn black_scholes(size: Size) -> Prepared {
    let n = size.pick(1 << 20, 1 << 14);
    let [spot, strike, years] = [1, 2, 3].map(|seed| random(seed, n, |r| 0.5 + 2.0 * r.f32()));
    let (rate, volatility) = (0.02f32, 0.3f32);
    let cdf = |x: f32| 1.0 / (1.0 + (-1.5976 * x - 0.070566 * x * x * x).exp());
    let price = |i: usize| {
        let spread = volatility * years[i].sqrt();
        let d = ((spot[i] / strike[i]).ln() + rate * years[i]) / spread + 0.5 * spread;
        spot[i] * cdf(d) - strike[i] * (-rate * years[i]).exp() * cdf(d - spread)
    };
    let mut arguments = vec![input(&spot), input(&strike), input(&years)];
    arguments.extend([value(rate), value(volatility), output::<f32>(n)]);
    (job(&[n], &[128], arguments), Expected::within(1e-4, (0..n).map(price)))
}

fn dft(size: Size) -> Prepared {
    let n = size.pick(1536, 256);
    let signal = floats(1, n);
    let turns: Vec<_> = (0..n).map(|i| (-TAU * i as f64 / n as f64).sin_cos()).collect();
    let bin = |k: usize| {
        let terms = (0..n).map(|t| (signal[t] as f64, turns[k * t % n]));
        let sums = terms.fold([0.0; 2], |[re, im], (x, (sin, cos))| [re + x * cos, im + x * sin]);
        sums.map(|sum| sum as f32)
    };
    let arguments = [input(&signal), int(n), output::<f32>(2 * n)];
    (job(&[n], &[64], arguments), Expected::within(2e-3, (0..n).flat_map(bin)))
}

fn orbit(size: Size) -> Prepared {
    let (n, steps) = (size.pick(1 << 15, 1 << 10), 100);
    let speeds = random(1, n, |r| 0.8 + 0.4 * r.f64());
    let radius = |&speed: &f64| {
        let (mut x, mut y, mut vx, mut vy) = (1f64, 0.0, 0.0, speed);
        for _ in 0..steps {
            let pull = 0.01 / (x * x + y * y).sqrt().powi(3);
            (vx, vy) = (vx - x * pull, vy - y * pull);
            (x, y) = (x + vx * 0.01, y + vy * 0.01);
        }
        x.hypot(y)
    };
    let arguments = [input(&speeds), int(steps), output::<f64>(n)];
    (job(&[n], &[], arguments), Expected::within(1e-11, speeds.iter().map(radius)))
}

fn sha1(size: Size) -> Prepared {
    const START: [u32; 5] = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
    let n = size.pick(1 << 16, 1 << 9);
    let blocks = random(1, 16 * n, |r| r.u32(..));
    let digest = |block: &[u32]| {
        let mut w = block.to_vec();
        for t in 16..80 {
            w.push((w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotate_left(1));
        }
        let end = (0..80).fold(START, |[a, b, c, d, e], t| {
            let (f, k) = match t / 20 {
                0 => (b & c | !b & d, 0x5a827999),
                1 => (b ^ c ^ d, 0x6ed9eba1),
                2 => (b & c | b & d | c & d, 0x8f1bbcdc),
                _ => (b ^ c ^ d, 0xca62c1d6),
            };
            let next = [f, k, e, w[t]].into_iter().fold(a.rotate_left(5), u32::wrapping_add);
            [next, a, b.rotate_left(30), c, d]
        });
        end[0].wrapping_add(START[0])
    };
    let arguments = [input(&blocks), output::<u32>(n)];
    (job(&[n], &[64], arguments), Expected::exactly(blocks.chunks(16).map(digest)))
}

fn monte_carlo(size: Size) -> Prepared {
    let (n, samples) = (size.pick(1 << 15, 1 << 9), 256);
    let hits = |mut state: u64| {
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005);
            state = state.wrapping_add(1442695040888963407);
            state >> 49
        };
        (0..samples).filter(|_| next().pow(2) + next().pow(2) < 1 << 30).count() as u32
    };
    let arguments = [int(samples), output::<u32>(n)];
    (job(&[n], &[128], arguments), Expected::exactly((0..n as u64).map(hits)))
}

/// In work-groups of one, as code first written for a CPU often has them.
fn polynomial(size: Size) -> Prepared {
    let n = size.pick(1 << 20, 1 << 13);
    let (x, coefficients) = (floats(1, n), floats(2, 12));
    let horner = |x: &f32| coefficients.iter().fold(0f32, |sum, c| sum * x + c);
    let arguments = [input(&x), input(&coefficients), int(12), output::<f32>(n)];
    (job(&[n], &[1], arguments), Expected::within(1e-5, x.iter().map(horner)))
}
