// Bugs with asynchronous copies and their events.

// run: 16/16 ints(32) fresh(16)
kernel void copy_from_each_work_items_own_place(global int *in, global int *out)
{
    local int tile[16];
    int lid = get_local_id(0);
    event_t done = async_work_group_copy(tile, in + PLANT(lid, 8), 16, 0); // finds: async-copy
    wait_group_events(1, &done);
    out[lid] = tile[lid];
}

// run: 16/16 ints(16) fresh(16)
kernel void copy_that_is_never_waited_for(global int *in, global int *out)
{
    local int tile[16];
    tile[get_local_id(0)] = in[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out, tile, 16, 0); // finds: async-copy
    PLANT(, wait_group_events(1, &done));
}

// run: 32/16 ints(32) fresh(32)
kernel void wait_for_one_of_two_copies(global int *in, global int *out)
{
    local int first[16], second[16];
    event_t done = async_work_group_copy(first, in, 16, 0);
    async_work_group_copy(second, in + 16, 16, PLANT(0, done)); // finds: async-copy
    wait_group_events(1, &done);
    out[get_global_id(0)] = first[get_local_id(0)];
}

// run: 16/16 ints(16) fresh(16)
kernel void barrier_in_place_of_a_wait(global int *in, global int *out)
{
    local int tile[16];
    event_t done = async_work_group_copy(tile, in, 16, 0); // finds: race
    PLANT(barrier(CLK_LOCAL_MEM_FENCE), wait_group_events(1, &done));
    out[get_local_id(0)] = tile[get_local_id(0)]; // finds: race
    PLANT(wait_group_events(1, &done), );
}

// run: 1/1 ints(16)
kernel void write_between_the_elements_of_a_strided_copy(global int *data)
{
    local int evens[8];
    event_t done = async_work_group_strided_copy(evens, data, 8, 2, 0); // finds: race
    data[PLANT(4, 5)] = 0; // finds: race
    wait_group_events(1, &done);
}

// run: 16/16 ints(16) fresh(16) 0|1
kernel void wait_for_a_copy_that_was_skipped(global int *in, global int *out, int copies)
{
    local int tile[16];
    event_t done = 0;
    if (copies)
        done = async_work_group_copy(tile, in, 16, 0);
    wait_group_events(1, &done); // finds: async-copy
    out[get_local_id(0)] = copies ? tile[get_local_id(0)] : 0;
}

// run: 2/2 ints(2) fresh(2)
kernel void each_waits_for_its_own_copy(global int *in, global int *out)
{
    local int tile[2];
    int lid = get_local_id(0);
    event_t done[2];
    for (int n = 0; n < 2; n++)
        done[n] = async_work_group_copy(tile + n, in + n, 1, 0);
    wait_group_events(PLANT(1, 2), done + PLANT(lid, 0)); // finds: async-copy
    out[lid] = tile[lid];
}

// An event may be in one list twice, but a wait releases it.
// run: 16/16 ints(32) fresh(16)
kernel void second_wait(global int *in, global int *out)
{
    local int tile[32];
    event_t copied[2];
    copied[0] = async_work_group_copy(tile, in, 16, 0);
    copied[1] = async_work_group_copy(tile + 16, in + 16, 16, copied[0]);
    wait_group_events(PLANT(1, 2), copied);
    wait_group_events(PLANT(1, 0), copied + 1); // finds: async-copy
    out[get_global_id(0)] = tile[2 * get_local_id(0)];
}
