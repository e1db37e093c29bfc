//! What work-items do together: collectives, asynchronous copies and atomics.

use crate::language::output;

#[test]
fn work_group_collectives_follow_the_linear_order() {
    let source = "kernel void k(global int8 *out) {
        int id = get_local_linear_id();
        out[id] = (int8)(work_group_reduce_add(id), work_group_scan_inclusive_max(id % 4 - 2),
            work_group_scan_exclusive_min(-id), work_group_broadcast(id, 1, 1),
            work_group_all(id < 5), work_group_any(id == 5),
            work_group_scan_exclusive_add(0.5f) * 2, work_group_reduce_max((ulong)id << 40) >> 40);
    }";
    let expected = (0..6).flat_map(|id| {
        let least_before = if id == 0 { i32::MAX } else { 1 - id };
        [15, id.min(3) - 2, least_before, 4, 0, 1, id, 5]
    });
    assert_eq!(output(source, &[3, 2], 48), expected.collect::<Vec<_>>());
}

#[test]
fn the_last_sub_group_may_be_short() {
    let source = "kernel void k(global int4 *out) {
        out[get_local_linear_id()] = (int4)(get_sub_group_size() - sub_group_reduce_add(1),
            get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id(),
            sub_group_scan_exclusive_add(1) - get_sub_group_local_id(),
            get_num_sub_groups() - work_group_reduce_max(get_sub_group_id()));
    }";
    let expected: Vec<_> = (0..75).flat_map(|id| [0, id, 0, 1]).collect();
    assert_eq!(output(source, &[15, 5], 300), expected);
}

#[test]
fn asynchronous_copies_stride_over_global_memory() {
    let source = "kernel void k(global int *out) {
        local int shared[5];
        if (get_local_id(0) == 0) for (int i = 0; i < 10; i++) out[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE);
        event_t copied = async_work_group_strided_copy(shared, out + 1, 5, 2, 0);
        wait_group_events(1, &copied);
        copied = async_work_group_strided_copy(out, shared, 4, 3, 0);
        wait_group_events(1, &copied);
    }";
    assert_eq!(output(source, &[3], 10), [1, 1, 2, 3, 4, 5, 5, 7, 8, 7]);
}

#[test]
fn atomics_respect_sign_width_and_run_time_orders() {
    let source = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    kernel void k(global int *out) {
        int id = get_local_id(0), zero = 0;
        atom_add((global long *)out, 1L << 31);
        atomic_min(&out[2], id - 3);
        atomic_max((global uint *)&out[3], id - 3);
        memory_order order = id % 2 ? memory_order_relaxed : memory_order_acq_rel;
        atomic_fetch_sub_explicit((global atomic_int *)&out[4], 2, order);
        if (!atomic_flag_test_and_set((global atomic_flag *)&out[5])) atomic_inc(&out[6]);
        if (atomic_compare_exchange_strong((global atomic_int *)&out[7], &zero, 9)) atomic_inc(&out[6]);
    }";
    assert_eq!(output(source, &[6], 8), [0, 3, -3, -1, -12, 1, 2, 9]);
}
