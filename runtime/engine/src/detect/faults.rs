//! Words the faults that the translator's checks find, and reports those that matter at once. The
//! rest only spoil a result, and `shadows.rs` reports them if that is used.

use crate::code::{Fault, FaultStep};
use crate::execute::{FindingKey, Machine, Observer};
use cacl_protocol::{Finding, Kind};

pub struct FaultDetector;

impl Observer for FaultDetector {
    fn fault(&mut self, machine: &mut Machine, lane: usize, step: &FaultStep) {
        let (FaultStep { site, fault, .. }, kind) = (*step, kind_of(step.fault));
        let mut key = FindingKey::new(kind, site);
        if fault == Fault::ArrayIndex {
            // The access has left its whole object too.
            if machine.has_reported(key) {
                return;
            }
            key.other = Some(site);
        }
        if !spoils_result(fault) {
            let numbers = numbers_of(machine, lane, step);
            machine.report(key, lane, true, |_| Finding::new(kind, describe(fault, numbers)));
        }
    }
}

pub fn spoils_result(fault: Fault) -> bool {
    use Fault::*;
    !matches!(fault, VectorWrite | ArrayIndex | CopyArguments | WaitArguments | NotAnEvent)
        && !matches!(fault, BlockArguments | BlockAlignment | ShortSubGroup | FalseAssumption)
}

pub fn kind_of(fault: Fault) -> Kind {
    match fault {
        Fault::SignedOverflow => Kind::SignedOverflow,
        Fault::NotFinite => Kind::Nan,
        Fault::ArrayIndex => Kind::OutOfBounds,
        Fault::BlockAlignment => Kind::Misaligned,
        Fault::CopyArguments | Fault::WaitArguments | Fault::NotAnEvent => Kind::AsyncCopy,
        _ => Kind::Arithmetic,
    }
}

pub fn numbers_of(machine: &Machine, lane: usize, step: &FaultStep) -> [u64; 2] {
    step.numbers.map(|register| machine.read(register, lane))
}

/// Prints a float that was widened to a double as the float it was.
fn real(bits: u64) -> String {
    let double = f64::from_bits(bits);
    if f64::from(double as f32) == double {
        format!("{:?}", double as f32)
    } else {
        format!("{double:?}")
    }
}

pub fn describe(fault: Fault, numbers: [u64; 2]) -> String {
    let ([a, b], [x, y]) = (numbers.map(u64::cast_signed), numbers.map(real));
    match fault {
        Fault::DivisionByZero => "integer division by zero".into(),
        Fault::DivisionOverflow => format!("integer division of {a} by -1 overflows"),
        Fault::Conversion => {
            let sign = if b < 0 { "a signed" } else { "an unsigned" };
            format!("{x} is converted to {sign} integer of {} bits, which cannot hold it", b.abs())
        }
        Fault::Beyond24Bits => {
            format!("a 24-bit multiplication is given {a} and {b}, of which one needs more bits")
        }
        Fault::ReversedClamp => {
            let [low, high] = [x, y].map(|bound| bound.trim_end_matches(".0").to_owned());
            format!("`clamp` has its bounds reversed: the minimum is {low} and the maximum {high}")
        }
        Fault::ReversedEdges => {
            format!("`smoothstep` needs its first edge below its second, but they are {x} and {y}")
        }
        Fault::MixWeight => format!("`mix` is given the weight {x}, which is not between 0 and 1"),
        Fault::NanOperand => {
            "`min` or `max` is given a NaN, for which only `fmin` and `fmax` are defined".into()
        }
        Fault::HalfDomain => {
            format!("a `half_` function is given the angle {x}, which is beyond 65536")
        }
        Fault::VectorRead => format!("read of component {a} of a vector that has {b}"),
        Fault::VectorWrite => format!("write to component {a} of a vector that has {b}"),
        Fault::BroadcastId => format!("broadcast from work-item {a}, but there are only {b}"),
        Fault::BroadcastIdsDiffer => {
            "the work-items that take part in a broadcast name different sources".into()
        }
        Fault::ShuffleId => format!("shuffle from work-item {a} of a sub-group that has {b}"),
        Fault::InactiveLane => {
            format!(
                "read from work-item {a} of the sub-group, which is inactive: it does not make this call"
            )
        }
        Fault::ArgumentsDiffer => {
            "the work-items of a sub-group differ in an argument that must be the same for all"
                .into()
        }
        Fault::ClusterSize => format!("a cluster of {a} is larger than a sub-group, which has {b}"),
        Fault::BallotBit => {
            format!("read of bit {a} of a ballot, but a sub-group has only {b} work-items")
        }
        Fault::EmptyBallot => "a bit is sought in a ballot that has none set".into(),
        Fault::BitField => format!("a field of {b} bits at bit {a} does not fit in its integer"),
        Fault::BlockArguments => {
            "the work-items of a sub-group give a block read or write different places".into()
        }
        Fault::BlockAlignment => format!("this block is not aligned to {a} bytes"),
        Fault::ShortSubGroup => {
            format!("a block read or write needs a full sub-group of {b}, and this one has {a}")
        }
        Fault::FalseAssumption => "this assumption is false".into(),
        Fault::SignedOverflow => format!("signed arithmetic on {a} and {b} overflows"),
        Fault::NotFinite => format!("an operation on finite numbers gives {x}"),
        Fault::ArrayIndex => format!(
            "index {a} is outside an array of {b} elements, which is a member or a row of a larger object"
        ),
        Fault::CopyArguments => {
            "the work-items of a group give an asynchronous copy different arguments".into()
        }
        Fault::WaitArguments => "the work-items of a group wait for different events".into(),
        Fault::NotAnEvent => "this event did not come from an asynchronous copy".into(),
    }
}
