// Bugs with sub-groups, collectives and C11 atomics.
// options: -cl-std=CL3.0

// run: 32/32 ints(32) fresh(32) 20
kernel void reduction_by_part_of_a_group(global int *in, global int *out, int n)
{
    int i = get_global_id(0);
    if (PLANT(i < n, true))
        out[i] = work_group_reduce_add(i < n ? in[i] : 0); // finds: divergence
}

// run: 128/128 fresh(128)
kernel void part_of_a_sub_group(global int *out)
{
    int i = get_global_id(0);
    if (PLANT(get_sub_group_local_id(), get_sub_group_id()) % 2 == 0)
        out[i] = sub_group_reduce_add(i); // finds: divergence
}

// run: 128/128 fresh(128)
kernel void sub_group_barrier_between_sub_groups(global int *out)
{
    local int tile[128];
    int lid = get_local_id(0);
    tile[lid] = lid; // finds: race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[PLANT(127 - lid, lid ^ 1)]; // finds: race
}

// The last group to finish adds up what all of them wrote.
// run: 64/16 zeros(4) zeros(1) fresh(1)
kernel void relaxed_hand_over(global int *partial, global atomic_int *finished, global int *total)
{
    if (get_local_id(0) != 0)
        return;
    partial[get_group_id(0)] = get_global_id(0) + 1; // finds: race
    if (atomic_fetch_add_explicit(finished, 1, PLANT(memory_order_relaxed, memory_order_acq_rel),
                                  memory_scope_device) == 3)
        *total = partial[0] + partial[1] + partial[2] + partial[3]; // finds: race
}

// run: 64/16 zeros(4) zeros(1) fresh(1)
kernel void hand_over_without_a_release_fence(global int *partial, global atomic_int *finished,
                                              global int *total)
{
    if (get_local_id(0) != 0)
        return;
    partial[get_group_id(0)] = get_global_id(0) + 1; // finds: race
    PLANT(, atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device));
    if (atomic_fetch_add_explicit(finished, 1, memory_order_relaxed, memory_scope_device) == 3) {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        *total = partial[0] + partial[1] + partial[2] + partial[3]; // finds: race
    }
}

int last_of(int *items, int count)
{
    return items[PLANT(count, count - 1)]; // finds: out-of-bounds
}

// run: 16/16 ints(16) fresh(16)
kernel void generic_pointer(global int *in, global int *out)
{
    int i = get_global_id(0), own[2] = {i, i};
    out[i] = i % 2 ? last_of(in, 16) : last_of(own, 2);
}

global int seen[8];

// run: 16/16 ints(16)
kernel void program_scope_array(global int *in)
{
    atomic_inc(&seen[in[get_global_id(0)] / PLANT(1, 2)]); // finds: out-of-bounds
}
