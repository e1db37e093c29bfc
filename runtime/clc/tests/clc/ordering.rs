//! The scopes, orders and flags of atomics, barriers and fences.

use crate::*;

const CROSS_DEVICE: u32 = 0;
const DEVICE: u32 = 1;
const WORK_GROUP: u32 = 2;
const SUB_GROUP: u32 = 3;

const RELAXED: u32 = 0;
const ACQUIRE: u32 = 0x2;
const RELEASE: u32 = 0x4;
const ACQ_REL: u32 = 0x8;
const SEQ_CST: u32 = 0x10;
const LOCAL: u32 = 0x100;
const GLOBAL: u32 = 0x200;
const IMAGE: u32 = 0x800;

/// The name and the constant operands of the last atomic or barrier that a statement becomes.
fn translated(statement: &str) -> (String, Vec<u32>) {
    let source = format!(
        "kernel void k(global int *g, local uint *l, global atomic_int *a, int x) {{ {statement}; }}"
    );
    let text = validated(&build(&source, "-cl-std=CL3.0").unwrap().words);
    let is_wanted = |word: &str| word.starts_with("OpAtomic") || word.ends_with("Barrier");
    let line = text.lines().rfind(|line| line.split(' ').any(is_wanted)).unwrap();
    let mut words = line.split(' ').skip_while(|word| !is_wanted(word));
    let name = words.next().unwrap().to_string();
    (name, words.filter_map(|word| word.strip_prefix("%uint_")?.parse().ok()).collect())
}

#[test]
fn each_keeps_its_scope_order_and_flags() {
    const BOTH: u32 = LOCAL | GLOBAL;
    let cases: [(&str, &str, &[u32]); 14] = [
        ("atomic_max(g, x)", "OpAtomicSMax", &[DEVICE, RELAXED]),
        ("atom_max(l, x)", "OpAtomicUMax", &[WORK_GROUP, RELAXED]),
        ("atomic_cmpxchg(g, x, x)", "OpAtomicCompareExchange", &[DEVICE, RELAXED, RELAXED]),
        ("atomic_load(a)", "OpAtomicLoad", &[DEVICE, SEQ_CST | BOTH]),
        (
            "atomic_store_explicit(a, x, memory_order_release)",
            "OpAtomicStore",
            &[DEVICE, RELEASE | BOTH],
        ),
        (
            "atomic_fetch_or_explicit(a, x, memory_order_relaxed, memory_scope_all_devices)",
            "OpAtomicOr",
            &[CROSS_DEVICE, RELAXED | BOTH],
        ),
        (
            "atomic_compare_exchange_weak_explicit(a, &x, x, memory_order_acq_rel,
                memory_order_acquire, memory_scope_sub_group)",
            "OpAtomicCompareExchange",
            &[SUB_GROUP, ACQ_REL | BOTH, ACQUIRE | BOTH],
        ),
        ("__sync_fetch_and_add(g, x)", "OpAtomicIAdd", &[CROSS_DEVICE, SEQ_CST | GLOBAL]),
        (
            "barrier(CLK_LOCAL_MEM_FENCE)",
            "OpControlBarrier",
            &[WORK_GROUP, WORK_GROUP, SEQ_CST | LOCAL],
        ),
        (
            "work_group_barrier(7, memory_scope_device)",
            "OpControlBarrier",
            &[WORK_GROUP, DEVICE, SEQ_CST | BOTH | IMAGE],
        ),
        ("sub_group_barrier(0)", "OpControlBarrier", &[SUB_GROUP, SUB_GROUP, SEQ_CST]),
        ("read_mem_fence(CLK_GLOBAL_MEM_FENCE)", "OpMemoryBarrier", &[DEVICE, ACQUIRE | GLOBAL]),
        ("mem_fence(CLK_LOCAL_MEM_FENCE)", "OpMemoryBarrier", &[DEVICE, ACQ_REL | LOCAL]),
        (
            "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_release, memory_scope_device)",
            "OpMemoryBarrier",
            &[DEVICE, RELEASE | IMAGE],
        ),
    ];
    for (statement, name, operands) in cases {
        let (found_name, found) = translated(statement);
        // Some versions of clang give `__sync_` functions the scope of the device.
        let from = usize::from(statement.starts_with("__sync"));
        assert_eq!((&*found_name, &found[from..]), (name, &operands[from..]), "{statement}");
    }
}

#[test]
fn what_is_known_only_at_run_time_is_worked_out_then() {
    let barrier = translated("work_group_barrier(x, (memory_scope)x)");
    assert_eq!(barrier, ("OpControlBarrier".into(), vec![WORK_GROUP]));
    let load = translated("atomic_load_explicit(a, (memory_order)x, (memory_scope)x)");
    assert_eq!(load, ("OpAtomicLoad".into(), vec![]));
}
