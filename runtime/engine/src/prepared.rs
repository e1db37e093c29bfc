//! A kernel after the optimisations that all launches share, and what it needs of a batch.

use crate::analyse::{Dominators, Loops, Orientation, spinning_loops};
use crate::execute::{DefaultFloatMode, GroupUse};
use crate::ir::{Action, Function, Query, Space, Storage};
use crate::optimise;

pub struct Prepared {
    pub function: Function,
    pub group_use: GroupUse,
    /// A group may spin until another one acts, and with barriers it cannot step aside for it.
    pub needs_own_batch: bool,
    pub private_memory: u64,
}

impl Prepared {
    pub fn new(mut function: Function) -> Self {
        let _mode = DefaultFloatMode::enter();
        optimise::prepare(&mut function);
        let loops = Loops::new(&function, &Dominators::new(&function));
        let may_spin = !spinning_loops(&function, &loops).is_empty();
        let (mut synchronises, mut sees_groups) = (false, false);
        let mut objects = Vec::new();
        let args = function.placed().flat_map(|value| function[value].args.iter().copied());
        for value in function.placed().chain(args) {
            let action = function[value].action;
            objects.extend(action.access().and_then(|access| access.object));
            match action {
                Action::Barrier { .. } | Action::Collective(..) => synchronises = true,
                Action::Query(Query::LocalId(_) | Query::GroupId(_) | Query::LocalSize(_)) => {
                    sees_groups = true
                }
                Action::Address(object) => objects.push(object),
                _ => {}
            }
        }
        objects.sort_unstable();
        objects.dedup();
        let mut private_memory = 0;
        for object in objects {
            match function[object].storage {
                Storage::Private { size, .. } => private_memory += size,
                Storage::Local { .. } | Storage::Argument(_, Space::Local) => sees_groups = true,
                _ => {}
            }
        }
        let group_use = if sees_groups || synchronises {
            GroupUse::Observed
        } else {
            GroupUse::Unobserved {
                orientation: Orientation::of(&function),
                has_loops: !loops.all.is_empty(),
            }
        };
        Prepared { function, group_use, needs_own_batch: synchronises && may_spin, private_memory }
    }
}
