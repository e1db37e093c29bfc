//! Launches any kernel on small arguments that suit its signature, and stops its loops at a limit.

use crate::detect::Detectors;
use crate::execute::{Machine, Observer};
use crate::variant::Variant;
use crate::{Argument, Kernel, Launch, Memory, ParamKind, Range, Reachable, Space};
use cacl_builtins::image::{Format, Image, Kind};
use cacl_protocol::Kinds;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

/// Each argument gets this many words, with as many on either side that must not change.
const WORDS: usize = 256;
const GUARD: u32 = 0x5afe_c0de;
const ITERATION_LIMIT: u32 = 300;

struct IterationLimit(u32);

impl Observer for IterationLimit {
    fn repeat_loop(&mut self, _: &mut Machine) -> ControlFlow<()> {
        self.0 += 1;
        if self.0 > ITERATION_LIMIT { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

struct NoSvm;

impl Reachable for NoSvm {
    fn find(&self, _: usize) -> Option<Memory> {
        None
    }
}

fn argument(kind: ParamKind, words: &mut [u32]) -> Argument {
    words.iter_mut().zip((0..7).cycle()).for_each(|(word, value)| *word = value);
    let start = words.as_mut_ptr().cast();
    match kind {
        ParamKind::Value(size) => {
            Argument::Value((0..size).map(|at| u8::from(at % 4 == 0)).collect())
        }
        ParamKind::Sampler => Argument::Value(vec![0x14, 0, 0, 0]),
        ParamKind::Pointer(Space::Local) => Argument::Local(64),
        ParamKind::Pointer(_) => {
            let memory = Memory {
                start,
                size: size_of_val(words),
                readable: true,
                writable: true,
                is_write_protected: false,
                is_seen_by_host: false,
                shadow: None,
            };
            Argument::Pointer(memory, 0)
        }
        ParamKind::Image { kind, .. } => {
            let side = |has_it: bool| if has_it { 4 } else { 1 };
            Argument::Image(
                Image {
                    data: start,
                    kind,
                    format: Format::supported(kind, true)
                        .find(|it| it.element_size() == 16)
                        .unwrap(),
                    width: 4,
                    height: side(matches!(kind, Kind::Two | Kind::TwoArray | Kind::Three)),
                    depth: side(kind == Kind::Three),
                    layers: side(matches!(kind, Kind::OneArray | Kind::TwoArray)),
                    row_pitch: 64,
                    slice_pitch: 256,
                },
                None,
            )
        }
    }
}

/// Runs the kernel optimised, unoptimised, and under the detectors both in lockstep and shuffled. Returns how many of those launches
/// got the memory that they needed.
pub fn run_in_every_mode(kernel: &Kernel) -> usize {
    let run = |&(is_optimised, detects, schedule): &(bool, bool, Option<u64>)| {
        let params = &kernel.signature().params;
        let mut memory = vec![GUARD; (2 * params.len() + 1) * WORDS];
        let own_parts = memory.chunks_mut(WORDS).skip(1).step_by(2);
        let arguments: Vec<_> = params
            .iter()
            .zip(own_parts)
            .map(|(param, words)| argument(param.kind, words))
            .collect();
        let launch = Launch {
            debugger: None,
            range: Range { dimensions: 1, offset: [0; 3], global: [40, 1, 1], local: [8, 1, 1] },
            arguments: &arguments,
            reachable: &NoSvm,
            sub_group_size: 4,
            detect: if detects { Kinds::all() } else { Kinds::default() },
            threads: 1,
            schedule,
            records_footprint: detects,
            watched: None,
            stop: &AtomicBool::new(false),
        };
        let detectors = Detectors::new(&launch);
        let observers = || {
            let mut observers = detectors.observers();
            observers.push(Box::new(IterationLimit(0)));
            observers
        };
        let variant = Variant { is_optimised, observes_loops: true, ..detectors.variant() };
        // SAFETY: the arguments lie in `memory`, which outlives the launch.
        let outcome = unsafe { kernel.run_observed(&launch, variant, detects, &observers) };
        let mut guards = memory.chunks(WORDS).step_by(2).flatten();
        assert!(guards.all(|&word| word == GUARD), "the kernel wrote outside its arguments");
        outcome.is_ok()
    };
    let modes =
        [(true, false, None), (false, false, None), (true, true, None), (true, true, Some(1))];
    modes.iter().filter(|mode| run(mode)).count()
}
