//! CLBlast's matrix product, from the system's library.

use super::{cases, measure};
use crate::{device::Device, job::Memory};
use anyhow::{Context, Result, ensure};
use cl3::memory::CL_MEM_READ_WRITE;
use std::{ffi::c_void, ptr::null_mut};

const ROW_MAJOR: i32 = 101;
const NO_TRANSPOSE: i32 = 111;

type Object = *mut c_void;
/// The parameters of `CLBlastSgemm`: layout and transposes; m, n, k; alpha, A, B; beta, C; queue
/// and event. Each matrix is a buffer, an offset and a leading dimension.
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    i32, i32, i32, usize, usize, usize,
    f32, Object, usize, usize, Object, usize, usize,
    f32, Object, usize, usize,
    *const Object, *mut Object,
) -> i32;

pub fn gigaflops(device: &Device, n: usize) -> Result<f64> {
    let library = dlopen2::raw::Library::open("libclblast.so.1");
    // Its cache of programs must outlive the device.
    let library = Box::leak(Box::new(library.context("CLBlast is not installed")?));
    // SAFETY: `Sgemm` is the function's type in `clblast_c.h`.
    let sgemm: Sgemm = unsafe { library.symbol("CLBlastSgemm") }?;

    let (a, b, expected) = cases::matrix_product(n);
    let shapes = [&a, &b, &a].map(|matrix| Memory::filled(CL_MEM_READ_WRITE, matrix));
    let [a, b, c] = shapes.each_ref().map(|shape| device.allocate(shape));
    let (a, b, c) = (a?, b?, c?);
    let multiply = || {
        #[rustfmt::skip]
        // SAFETY: each buffer holds n by n floats, and the event is optional.
        let status = unsafe {
            sgemm(
                ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n,
                1.0, a.0, 0, n, b.0, 0, n,
                0.0, c.0, 0, n,
                &device.queue.0, null_mut(),
            )
        };
        ensure!(status == 0, "CLBlastSgemm returned {status}");
        device.finish()
    };
    multiply()?;
    expected.check(&device.read(&c, &shapes[2])?)?;
    Ok(2.0 * n.pow(3) as f64 / measure::best_milliseconds(multiply)? / 1e6)
}
