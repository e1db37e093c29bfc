//! A kernel after the optimisations that all launches share, and what it needs of a batch.

use crate::analyse::{Dominators, Loops, may_wait_for_other_groups, orientation};
use crate::execute::GroupUse;
use crate::float_mode::DefaultFloatMode;
use crate::ir::{Action, Atomic, Function, Query, Scope, Space, Storage};
use crate::optimise;
use crate::variant::Orientation;

pub struct Prepared {
    pub function: Function,
    pub group_use: GroupUse,
    /// Each group must be a batch by itself: it may spin until another group acts, and a barrier
    /// waits for the whole batch.
    pub needs_own_batch: bool,
    pub private_memory: u64,
    /// Only `retry_loops` needs to know if arguments alias, and only if this is set.
    pub compares_and_exchanges: bool,
}

impl Prepared {
    pub fn new(mut function: Function, kernel: &str) -> Self {
        let _mode = DefaultFloatMode::enter();
        optimise::prepare(&mut function, kernel);
        let loops = Loops::new(&function, &Dominators::new(&function));
        let may_spin = may_wait_for_other_groups(&function, &loops);
        let (mut has_barriers, mut cooperates, mut sees_groups) = (false, false, false);
        let mut compares_and_exchanges = false;
        let mut objects = Vec::new();
        let args = function.placed().flat_map(|value| function[value].args.iter().copied());
        for value in function.placed().chain(args) {
            let action = function[value].action;
            objects.extend(action.access().and_then(|access| access.object));
            match action {
                _ if let Some(scope) = action.scope() => {
                    cooperates = true;
                    has_barriers |= scope == Scope::WorkGroup;
                }
                Action::Query(Query::LocalId(_) | Query::GroupId(_) | Query::LocalSize(_)) => {
                    sees_groups = true
                }
                Action::Atomic(_, Atomic::CompareExchange, _) => compares_and_exchanges = true,
                Action::Address(object) => objects.push(object),
                _ => {}
            }
        }
        objects.sort_unstable();
        objects.dedup();
        let mut private_memory = 0;
        for object in objects {
            match function[object].storage {
                Storage::Private(size, _) => private_memory += size,
                Storage::Local(..) | Storage::Argument(_, Space::Local) => cooperates = true,
                _ => {}
            }
        }
        let group_use = if cooperates || sees_groups {
            GroupUse::Needed {
                is_along_y: !cooperates && orientation(&function) == Orientation::AlongY,
            }
        } else {
            GroupUse::Ignored {
                orientation: orientation(&function),
                has_loops: !loops.all.is_empty(),
            }
        };
        Prepared {
            function,
            group_use,
            needs_own_batch: has_barriers && may_spin,
            private_memory,
            compares_and_exchanges,
        }
    }
}
