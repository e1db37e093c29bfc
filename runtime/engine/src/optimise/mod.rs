//! Improves a translated kernel: once for all launches, and then for each variant.

mod addressing;
mod bound_loads;
mod closed_loops;
mod dead_code;
mod division;
mod editor;
mod fuse;
mod if_conversion;
mod induction;
mod promote;
mod ranges;
mod reducible;
mod retry_loops;
mod rules;
mod sorted_loops;
mod specialise;
mod ssa;
mod tidy;
mod trace;
mod unroll;
mod vectors;

use crate::detect;
use crate::ir::Function;
use crate::variables::Variables;
use crate::variant::Variant;

/// Each round can free pointers that were stored in the variables of the round before.
const MAX_PROMOTION_ROUNDS: usize = 12;
/// Each round unrolls one level of a loop nest, or converts one level of nested branches.
const MAX_NESTING_ROUNDS: usize = 5;

/// Finds each access's object and keeps variables in registers. Branches and uninitialised values
/// stay as the source has them, for the detectors.
pub fn prepare(function: &mut Function) {
    tidy::link(function);
    reducible::make_reducible(function);
    tidy::tidy(function);
    for _ in 0..MAX_PROMOTION_ROUNDS {
        let traced = trace::trace_objects(function);
        dead_code::remove(function);
        if !promote::promote(function) && !traced {
            break;
        }
        editor::simplify(function, editor::Knowledge::default());
    }
    dead_code::remove(function);
}

/// Gives the form that `lower` takes: closed loops, `Action::Memory` for every access, and an
/// entry block that holds what is the same for all batches.
pub fn finish(function: &mut Function, variant: &Variant, variables: &Variables) {
    if variant.tracks_uninitialised {
        detect::instrument(function);
    }
    specialise::specialise(function, variant);
    let knowledge = editor::Knowledge { variant: Some(variant), variables: Some(variables) };
    if variant.is_optimised {
        improve(function, variant, knowledge);
    }
    closed_loops::close(function);
    if variant.is_optimised && !variant.is_watched {
        sorted_loops::sort_lanes(function, variant);
    }
    addressing::choose_forms(function, variant, knowledge);
    dead_code::remove(function);
    if variant.is_optimised {
        fuse::fuse(function, variant);
        dead_code::remove(function);
    }
}

fn improve(function: &mut Function, variant: &Variant, knowledge: editor::Knowledge) {
    let clean = |function: &mut Function| {
        editor::simplify(function, knowledge);
        dead_code::remove(function);
    };
    if !variant.is_watched {
        vectors::merge_accesses(function);
    }
    clean(function);
    let mut growth = unroll::GROWTH_BUDGET;
    for _ in 0..MAX_NESTING_ROUNDS {
        if !unroll::unroll(function, &mut growth) {
            break;
        }
        clean(function);
    }
    if !variant.is_watched && promote::promote(function) {
        specialise::specialise(function, variant);
    }
    clean(function);
    for _ in 0..MAX_NESTING_ROUNDS {
        if !if_conversion::convert(function, variant) {
            break;
        }
        clean(function);
    }
    induction::split_counters(function, variant);
    if !variant.is_watched {
        retry_loops::replace_retry_loops(function);
        bound_loads::hoist(function);
    }
    clean(function);
}
