//! Sine, cosine and tangent, of radians and of multiples of π.

use super::coefficients::{COS, HALF_PI, SIN};
use super::float::Float;
use std::f64::consts::FRAC_2_PI;

/// A range-reduced angle: a number of right angles, and a remainder of at most half a right angle.
#[derive(Clone, Copy)]
pub struct Angle<F> {
    /// Tagged: see `Float::ROUNDER`.
    quadrant: F,
    rest: F,
    sign: F,
}

/// Whether the angle is too large for `radians` to reduce accurately with its three-part π.
#[inline(always)]
pub fn is_far<F: Float>(x: F) -> bool {
    x.abs() > F::two_to(if F::IS_DOUBLE { 40 } else { 20 })
}

#[inline(always)]
pub fn radians<F: Float>(x: F) -> Angle<F> {
    let (quadrant, count) = x.abs().round_product(F::of(FRAC_2_PI));
    Angle { quadrant, rest: x.abs().reduce(count, &HALF_PI), sign: x }
}

/// The angle `πx`.
#[inline(always)]
pub fn half_turns<F: Float>(x: F) -> Angle<F> {
    let within_turn = (x.abs() * F::HALF).floor().fma(-F::TWO, x.abs());
    let (quadrant, count) = within_turn.round_product(F::TWO);
    let (rest, right_angle) = (within_turn.fma(F::TWO, -count), F::pick(&HALF_PI));
    Angle { quadrant, rest: rest.fma(right_angle[0], rest * right_angle[1]), sign: x }
}

impl<F: Float> Angle<F> {
    /// The sine of the remainder plus this many right angles. A zero is positive, as `sinpi`
    /// requires.
    #[inline(always)]
    fn sine_from(self, quadrant: F) -> F {
        let square = self.rest * self.rest;
        let sine = (self.rest * square).fma(square.polynomial(&SIN), self.rest);
        let cosine = square.fma(square.polynomial(&COS), F::ONE);
        let is_odd = quadrant.sign_from_bit(0).is_sign_negative();
        if is_odd { cosine } else { sine }.times_sign(quadrant.sign_from_bit(1)) + F::ZERO
    }

    #[inline(always)]
    pub fn sin(self) -> F {
        self.sine_from(self.quadrant).times_sign(self.sign)
    }

    #[inline(always)]
    pub fn cos(self) -> F {
        self.sine_from(self.quadrant + F::ONE)
    }

    #[inline(always)]
    pub fn tan(self) -> F {
        self.sin() / self.cos()
    }
}
