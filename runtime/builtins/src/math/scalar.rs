//! One lane at a time: OpenCL's functions that C's library lacks.

use std::f64::consts::PI;

pub fn sinpi(x: f64) -> f64 {
    let whole = x.round_ties_even();
    let sine = libm::sin(PI * (x - whole));
    match () {
        _ if x - whole == 0.0 => 0f64.copysign(x),
        _ if whole % 2.0 == 0.0 => sine,
        _ => -sine,
    }
}

pub fn cospi(x: f64) -> f64 {
    let whole = x.round_ties_even();
    let cosine = libm::sin(PI * (0.5 - (x - whole).abs()));
    if whole % 2.0 == 0.0 {
        cosine
    } else {
        0.0 - cosine
    }
}

pub fn tanpi(x: f64) -> f64 {
    sinpi(x) / cospi(x)
}

pub fn asinpi(x: f64) -> f64 {
    libm::asin(x) / PI
}

pub fn acospi(x: f64) -> f64 {
    libm::acos(x) / PI
}

pub fn atanpi(x: f64) -> f64 {
    libm::atan(x) / PI
}

pub fn atan2pi(y: f64, x: f64) -> f64 {
    libm::atan2(y, x) / PI
}

pub fn ilogb(x: f64) -> i32 {
    if x.is_nan() { i32::MAX } else { libm::ilogb(x) }
}

pub fn logb(x: f64) -> f64 {
    match () {
        _ if x == 0.0 => f64::NEG_INFINITY,
        _ if x.is_finite() => libm::ilogb(x).into(),
        _ => x.abs(),
    }
}

pub fn maxmag(x: f64, y: f64) -> f64 {
    if x.abs() > y.abs() {
        x
    } else if y.abs() > x.abs() {
        y
    } else {
        x.max(y)
    }
}

pub fn minmag(x: f64, y: f64) -> f64 {
    if x.abs() < y.abs() {
        x
    } else if y.abs() < x.abs() {
        y
    } else {
        x.min(y)
    }
}

pub fn powr(x: f64, y: f64) -> f64 {
    if x < 0.0 || (y * libm::log(x)).is_nan() {
        f64::NAN
    } else {
        libm::pow(x.abs(), y)
    }
}

pub fn pown(x: f64, n: i32) -> f64 {
    libm::pow(x, n.into())
}

pub fn rootn(x: f64, n: i32) -> f64 {
    let is_odd = n & 1 != 0;
    if n == 0 || (x < 0.0 && !is_odd) {
        return f64::NAN;
    }
    let n = f64::from(n);
    let mut root = libm::pow(x.abs(), 1.0 / n);
    if root.is_normal() {
        // What rounding took from the exponent.
        root += root * (-(1.0 / n).mul_add(n, -1.0) / n * libm::log(x.abs()));
    }
    if is_odd { root.copysign(x) } else { root }
}
