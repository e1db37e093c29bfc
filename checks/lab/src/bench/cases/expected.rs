//! The right answer as the host computed it, and the tolerance for a driver's answer.

use anyhow::{Result, bail, ensure};
use bytemuck::Pod;

pub struct Expected {
    values: Vec<f64>,
    decode: fn(&[u8]) -> Vec<f64>,
    absolute: f64,
    relative: f64,
    /// The fraction of values that may be wrong outright, because rounding sent them down another
    /// branch.
    outliers: f64,
}

impl Expected {
    pub fn exactly<T: Pod + Into<f64>>(values: impl IntoIterator<Item = T>) -> Self {
        Expected {
            values: values.into_iter().map(Into::into).collect(),
            decode: |bytes| {
                let items = bytes.chunks(size_of::<T>());
                items.map(|item| bytemuck::pod_read_unaligned::<T>(item).into()).collect()
            },
            absolute: 0.0,
            relative: 0.0,
            outliers: 0.0,
        }
    }

    /// `error` is an absolute tolerance for values up to 1, and a relative one above that.
    pub fn within<T: Pod + Into<f64>>(error: f64, values: impl IntoIterator<Item = T>) -> Self {
        Expected { absolute: error, relative: error, ..Self::exactly(values) }
    }

    /// Channel values, which may round either way.
    pub fn texels(values: impl IntoIterator<Item = f32>) -> Self {
        Expected {
            absolute: 1.0,
            ..Self::exactly(values.into_iter().map(|value| value.round() as u8))
        }
    }

    pub fn with_outliers(self, outliers: f64) -> Self {
        Expected { outliers, ..self }
    }

    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        let actual = (self.decode)(bytes);
        ensure!(actual.len() == self.values.len(), "the result has the wrong size");
        let is_close = |i: usize| {
            let allowed = self.absolute.max(self.relative * self.values[i].abs());
            (actual[i] - self.values[i]).abs() <= allowed
        };
        let wrong: Vec<_> = (0..actual.len()).filter(|&i| !is_close(i)).collect();
        if wrong.len() as f64 > self.outliers * actual.len() as f64 {
            let (count, i) = (wrong.len(), wrong[0]);
            bail!("{count} wrong values: [{i}] is {}, not {}", actual[i], self.values[i]);
        }
        Ok(())
    }
}

#[test]
fn wrong_values_and_nans_are_refused() {
    let expected = Expected::within(0.01, [0.0f32, 100.0]);
    let accepts = |values: [f32; 2]| expected.check(bytemuck::bytes_of(&values)).is_ok();
    assert!(accepts([0.005, 100.5]));
    assert!(!accepts([0.02, 100.0]) && !accepts([0.0, 102.0]) && !accepts([f32::NAN, 100.0]));
}
