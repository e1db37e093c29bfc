//! Makes sure that no process that this one started outlives it.

use crate::os;
use std::collections::HashMap;
use std::time::Duration;

pub use os::adopt_orphans;

/// The living processes below this one, except those at or below `spared`.
pub fn living(spared: &[i32]) -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for (id, parent) in os::living_processes().filter(|(id, _)| !spared.contains(id)) {
        children.entry(parent).or_default().push(id);
    }
    let mut found = children.remove(&(std::process::id() as i32)).unwrap_or_default();
    let mut next = 0;
    while let Some(id) = found.get(next) {
        found.extend(children.remove(id).unwrap_or_default());
        next += 1;
    }
    found
}

/// Kills all that [`living`] finds. It repeats, as a process may start another before it dies.
pub fn kill(spared: &[i32]) {
    for _ in 0..20 {
        let living = living(spared);
        if living.is_empty() {
            return;
        }
        living.into_iter().for_each(os::kill);
        std::thread::sleep(Duration::from_millis(5));
    }
}
