//! Samplers.

use super::prelude::*;
use crate::core::sampler::{Sampler, SamplerState};

fn state(normalized: u64, addressing: u64, filter: u64) -> Result<SamplerState> {
    let modes = u64::from(CL_ADDRESS_NONE)..=CL_ADDRESS_MIRRORED_REPEAT.into();
    let filters = u64::from(CL_FILTER_NEAREST)..=CL_FILTER_LINEAR.into();
    ensure!(normalized <= 1, CL_INVALID_VALUE, "normalized_coords is neither CL_TRUE nor CL_FALSE");
    ensure!(
        modes.contains(&addressing),
        CL_INVALID_VALUE,
        "{addressing:#x} is not an addressing mode"
    );
    ensure!(filters.contains(&filter), CL_INVALID_VALUE, "{filter:#x} is not a filter mode");
    Ok(SamplerState {
        normalized: normalized == 1,
        addressing: addressing as cl_addressing_mode,
        filter: filter as cl_filter_mode,
    })
}

#[apply(create)]
fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Arc<Sampler>> {
    let context = context.get()?;
    let state = state(normalized.into(), addressing.into(), filter.into())?;
    Sampler::new(context, state, Vec::new())
}

#[apply(create)]
fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Arc<Sampler>> {
    let context = context.get()?;
    let properties = properties.properties()?;
    let [mut normalized, mut addressing, mut filter] =
        [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST].map(u64::from);
    for &[name, value] in properties.as_chunks().0 {
        match name.try_into() {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => normalized = value,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => addressing = value,
            Ok(CL_SAMPLER_FILTER_MODE) => filter = value,
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a supported sampler property"),
        }
    }
    Sampler::new(context, state(normalized, addressing, filter)?, properties)
}

counted!(Sampler, clRetainSampler, clReleaseSampler);

#[apply(query)]
fn clGetSamplerInfo(sampler: Handle<Sampler>, name: cl_sampler_info) -> Result<Info> {
    let sampler = sampler.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::references(&sampler),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::of(sampler.state.normalized),
        CL_SAMPLER_ADDRESSING_MODE => Info::of(sampler.state.addressing),
        CL_SAMPLER_FILTER_MODE => Info::of(sampler.state.filter),
        CL_SAMPLER_PROPERTIES => Info::list(sampler.properties.iter().copied()),
        _ => return Err(Info::unknown(name)),
    })
}
