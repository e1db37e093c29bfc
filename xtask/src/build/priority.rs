//! Orders the steps that are ready, so that a build does not end on one long step with the other
//! cores idle.

use crate::plan::{Action, Step};

/// Costs are guesses, in bytes of source. Headers make most of a small file's, and C++ has more.
const C_HEADERS: u64 = 10_000;
const CXX_HEADERS: u64 = 200_000;
const COMMAND: u64 = 10_000;
const CARGO: u64 = 1_000_000;

/// `None` for a step that takes no time to speak of.
fn cost(step: &Step) -> Option<u64> {
    match &step.action {
        Action::Compile { .. } | Action::Kernel { .. } => {
            let source = &step.inputs[0];
            let is_cxx = source.extension().is_some_and(|it| !["c", "cl"].contains(&it));
            let headers = if is_cxx { CXX_HEADERS } else { C_HEADERS };
            Some(headers + source.metadata().map_or(0, |file| file.len()))
        }
        Action::Cargo(_) => Some(CARGO),
        Action::Run(_) => Some(COMMAND),
        _ => None,
    }
}

/// For each step, the cost of the longest chain that starts with it. Steps without a cost come
/// before all, since they show mistakes early. In `order` each step precedes its followers.
pub fn priorities(steps: &[Step], order: &[usize], followers: &[Vec<usize>]) -> Vec<u64> {
    let (mut chains, mut priorities) = (vec![0; steps.len()], vec![0; steps.len()]);
    for &index in order.iter().rev() {
        let cost = cost(&steps[index]);
        let rest = followers[index].iter().map(|follower| chains[*follower]).max();
        chains[index] = cost.unwrap_or(0) + rest.unwrap_or(0);
        priorities[index] = cost.map_or(u64::MAX, |_| chains[index]);
    }
    priorities
}
