//! The table of floating-point library functions.

operations! {
    /// A library function. Uniform operands are broadcast first, which keeps the code small.
    pub enum Math: all_varying {
        Sqrt32(x: f32) -> f32 = x.sqrt();
        Sqrt64(x: f64) -> f64 = x.sqrt();
    }
}
