//! Binds each step to the function that runs it on this CPU, so that running it is one indirect call.

use crate::code::{Call, MemoryStep, PatternStep, ProductsStep, Step};
use crate::execute::memory::{self, BundleFn, MemoryFn, PatternFn, ProductsFn};
use crate::execute::observer::Observers;
use crate::execute::state::Machine;
use crate::execute::steps::{self, MoveFn};
use crate::variant::Variant;
use cacl_builtins::lanes::{Chain, LaneFn, Operands, ScalarLink, Simd};

#[repr(u8)]
pub enum BoundStep {
    Lanes(LaneFn, Operands),
    Chain(Box<Chain>),
    ThreadedCode(Box<[ScalarLink]>),
    Move(MoveFn, Operands),
    Pattern(PatternFn, Box<PatternStep>),
    Memory(MemoryFn, Box<MemoryStep>),
    ObservedMemory(Box<MemoryStep>),
    Products(ProductsFn, Box<(ProductsStep, Vec<BoundStep>)>),
    Bundle(BundleFn, Box<(MemoryStep, Vec<BoundStep>)>),
    Call(Box<Call>),
}

pub fn bind(step: Step, variant: Variant, simd: Simd) -> BoundStep {
    match step {
        Step::Lanes(run, operands) => BoundStep::Lanes(run, operands),
        Step::Chain(chain) => BoundStep::Chain(chain),
        Step::ThreadedCode(links) => BoundStep::ThreadedCode(links),
        Step::Move { to, from, is_masked } => BoundStep::Move(
            steps::move_fn(to, from, is_masked, simd),
            Operands { out: to.offset, inputs: [from.offset, 0, 0] },
        ),
        Step::Pattern(step) => BoundStep::Pattern(memory::pattern_fn(step.index, simd), step),
        Step::Memory(step) if variant.observes_accesses => BoundStep::ObservedMemory(step),
        Step::Memory(step) => {
            BoundStep::Memory(memory::memory_fn(&step, variant.is_optimised, simd), step)
        }
        Step::Products(step, unfused) => {
            let unfused = unfused.into_iter().map(|step| bind(step, variant, simd)).collect();
            BoundStep::Products(memory::products_fn(&step, simd), Box::new((*step, unfused)))
        }
        Step::Bundle(whole, singly) => {
            let singly = singly.into_iter().map(|step| bind(step, variant, simd)).collect();
            BoundStep::Bundle(memory::bundle_fn(&whole, simd), Box::new((*whole, singly)))
        }
        Step::Call(call) => BoundStep::Call(call),
    }
}

/// # Safety
/// The machine is set up for these steps, and its launch's memory is valid.
#[inline(always)]
pub unsafe fn run_steps(machine: &mut Machine, observers: &mut Observers, steps: &[BoundStep]) {
    let (file, chunks) = (machine.file, machine.mask.chunks);
    for step in steps {
        // SAFETY: each function was chosen for its operands, and the caller vouches for the rest.
        unsafe {
            if let BoundStep::Memory(run, memory) = step {
                run(machine, memory);
                continue;
            }
            // Keeps these tests branches. A jump table would be a second indirect jump for each step.
            std::hint::black_box(());
            if let BoundStep::Lanes(run, operands) = step {
                run(file, operands, chunks);
                continue;
            }
            std::hint::black_box(());
            if let BoundStep::Chain(chain) = step {
                chain.run(file, chunks);
            } else if let BoundStep::ThreadedCode(links) = step {
                ScalarLink::run_straight(links, file, 0);
            } else {
                run_rarer(machine, observers, step);
            }
        }
    }
}

/// Out of line, so that the common steps are told apart without a jump table.
#[inline(never)]
unsafe fn run_rarer(machine: &mut Machine, observers: &mut Observers, step: &BoundStep) {
    // SAFETY: as in `run_steps`.
    unsafe {
        match step {
            BoundStep::Move(run, operands) => run(machine.file, operands, &machine.mask),
            BoundStep::Pattern(run, pattern) => run(machine, pattern),
            BoundStep::Products(run, products) => {
                let (fused, unfused) = &**products;
                if !run(machine, fused) {
                    run_steps(machine, observers, unfused);
                }
            }
            BoundStep::Bundle(run, bundle) => {
                let (whole, singly) = &**bundle;
                if !run(machine, whole) {
                    run_steps(machine, observers, singly);
                }
            }
            BoundStep::ObservedMemory(step) => memory::observed_access(machine, observers, step),
            BoundStep::Call(call) => match **call {
                // With the whole batch here, this is all that `collectives::barrier` would do.
                Call::Barrier { .. }
                    if observers.is_empty() && machine.mask.has_all_of(machine.batch_mask) =>
                {
                    machine.reports.phase.barriers += 1
                }
                _ => steps::run_call(machine, observers, call),
            },
            BoundStep::Lanes(..)
            | BoundStep::Chain(_)
            | BoundStep::ThreadedCode(_)
            | BoundStep::Memory(..) => {}
        }
    }
}
