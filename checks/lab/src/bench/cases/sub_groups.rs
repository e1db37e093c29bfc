//! Kernels that use sub-groups, which Oclgrind lacks.

use super::*;
use crate::job::*;

cases![sub_group_sum, shuffle_sort];

fn sub_group_sum(size: Size) -> Prepared {
    cooperative::reduce(size)
}

fn shuffle_sort(size: Size) -> Prepared {
    let n = size.pick(1 << 21, 1 << 13);
    let mut items = below(1 << 20, 1, n);
    let arguments = [input(&items), output::<u32>(n)];
    items.chunks_mut(16).for_each(<[u32]>::sort_unstable);
    (job(&[n], &[256], arguments), Expected::exactly(items))
}
