//! Samplers.

use super::context::Context;
use super::handle::{Id, object};
use crate::error::Result;
use opencl_sys::*;
use std::sync::Arc;

pub struct Sampler {
    id: Id,
    pub context: Arc<Context>,
    pub state: SamplerState,
    pub properties: Vec<cl_sampler_properties>,
}

#[derive(Clone, Copy)]
pub struct SamplerState {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl SamplerState {
    /// OpenCL C's `CLK_*` bit field, which is how a kernel gets a sampler.
    pub fn bits(self) -> u32 {
        let (addressing, filter) =
            (self.addressing - CL_ADDRESS_NONE, self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized) | addressing << 1 | 0x10 << filter
    }

    pub fn from_bits(bits: u32) -> SamplerState {
        SamplerState {
            normalized: bits & 1 != 0,
            addressing: CL_ADDRESS_NONE + (bits >> 1 & 7),
            filter: CL_FILTER_NEAREST + (bits >> 5 & 1),
        }
    }
}

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        state: SamplerState,
        properties: Vec<cl_sampler_properties>,
    ) -> Result<Arc<Sampler>> {
        let id = Id::new()?;
        Ok(Arc::new(Sampler { id, context, state, properties }))
    }
}

object!(Sampler, CL_INVALID_SAMPLER, "sampler", |it| Some(&it.context), |_| Some(
    "a sampler".into()
));
