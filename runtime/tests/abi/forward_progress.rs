//! Work-items that wait for others of their own group, in kernels that also have barriers.

use crate::harness::*;

/// Runs `k(global int *out)` on three groups of 96: plainly, shuffled, and under every detector.
fn in_each_mode(source: &str, expected: &[i32]) {
    for setting in [
        ("CACL_THREADS", "2"),
        ("CACL_SCHEDULE", "3"),
        ("CACL_DETECT", "race,uninitialised,arithmetic"),
    ] {
        let run = isolated(&[setting], || {
            let cl = Session::new();
            let (kernel, out) =
                (cl.kernel(source, "-cl-std=CL3.0"), cl.buffer(&vec![0; expected.len()]));
            assert_eq!(cl.launch(kernel, &[&out], &[3 * 96], &[96]), CL_SUCCESS);
            assert_eq!(cl.read::<i32>(out), expected);
        });
        assert_eq!(run.stderr, "", "{setting:?}");
    }
}

#[test]
fn each_sub_group_can_wait_for_a_later_one() {
    let source = "kernel void k(global int *out) {
        local atomic_int turn;
        local int digits;
        if (get_local_id(0) == 0) { atomic_init(&turn, get_num_sub_groups() - 1); digits = 0; }
        barrier(CLK_LOCAL_MEM_FENCE);
        int own = get_sub_group_id(), before = 0;
        if (sub_group_elect()) {
            while (atomic_load(&turn) != own) {}
            before = digits;
            digits = 10 * before + own + 1;
            atomic_store(&turn, own - 1);
        }
        // The lanes of a sub-group are still together, and so is the work-group.
        int sum = work_group_reduce_add(sub_group_non_uniform_reduce_add(before));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 95) vstore2((int2)(digits, sum), get_group_id(0), out);
    }";
    in_each_mode(source, &[321, 32 * (3 + 32)].repeat(3));
}

#[test]
fn each_work_item_can_take_a_lock_between_barriers() {
    let source = "kernel void k(global int *out) {
        local atomic_int lock;
        local int sum;
        if (get_local_id(0) == 0) { atomic_init(&lock, 0); sum = 0; }
        for (int round = 1; round <= 2; round++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            while (atomic_exchange(&lock, 1)) {}
            sum += round * get_local_id(0);
            atomic_store(&lock, 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 7) out[get_group_id(0)] = sum;
    }";
    in_each_mode(source, &[3 * 95 * 96 / 2; 3]);
}

#[test]
fn a_loop_that_changes_the_word_it_waits_on_is_a_spin_too() {
    let source = "kernel void k(global int *out) {
        local atomic_int tickets;
        local int sum;
        if (get_local_id(0) == 0) { atomic_init(&tickets, 1); sum = 0; }
        barrier(CLK_LOCAL_MEM_FENCE);
        int own = sub_group_reduce_add(1);
        if (get_sub_group_local_id() == 0) {
            // Each sub-group has a ticket to itself: the one before it hands that over.
            while (atomic_fetch_xor(&tickets, 64) % 64 != get_sub_group_id() + 1) {}
            sum += own;
            atomic_fetch_add(&tickets, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) out[get_group_id(0)] = sum;
    }";
    in_each_mode(source, &[96; 3]);
}

#[test]
fn a_spin_in_one_group_leaves_the_barriers_of_its_neighbours_whole() {
    let source = "kernel void k(global int *out) {
        volatile local int flag;
        local int words[96];
        int id = get_local_id(0), group = get_group_id(0), sum = 0;
        if (id == 0) atomic_xchg(&flag, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (group == 0 && get_sub_group_id() == 0) while (atomic_or(&flag, 0) == 0) {}
        if (id == 95) atomic_xchg(&flag, 1);
        for (int round = 0; round < 4 + group; round++) {
            if ((round + group) % 2 == 0) continue;
            words[id] = round * 100 + id;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += words[95 - id];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = sum;
    }";
    let sum = |group: i32, id: i32| {
        (0..4 + group)
            .filter(|round| (round + group) % 2 == 1)
            .map(|round| round * 100 + 95 - id)
            .sum()
    };
    in_each_mode(source, &(0..3 * 96).map(|item| sum(item / 96, item % 96)).collect::<Vec<i32>>());
}
