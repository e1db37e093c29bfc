// Barriers that only part of a work-group reaches.

// run: 32/16 fresh(32) 28
kernel void return_before_a_barrier(global int *out, int n)
{
    int i = get_global_id(0);
    if (PLANT(i >= n, get_group_id(0) * 16 >= n))
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // finds: divergence
    out[i] = i;
}

// run: 16/16 fresh(16)
kernel void barrier_under_a_condition(global int *out)
{
    int lid = get_local_id(0);
    for (int stride = 8; stride > 0; stride /= 2) {
        out[lid] = stride;
        if (PLANT(lid < stride, stride > 1))
            barrier(CLK_GLOBAL_MEM_FENCE); // finds: divergence
    }
}

// run: 16/16 fresh(16) 40
kernel void uneven_trip_counts(global int *out, int n)
{
    int lid = get_local_id(0), sum = 0;
    for (int k = PLANT(lid, 0); k < n; k += 16) {
        sum += k;
        barrier(CLK_LOCAL_MEM_FENCE); // finds: divergence
    }
    out[lid] = sum;
}

void synchronise(void)
{
    barrier(CLK_LOCAL_MEM_FENCE); // finds: divergence
}

// run: 32/16 ints(32) fresh(32)
kernel void barrier_in_a_callee(global int *in, global int *out)
{
    int i = get_global_id(0);
    if (in[PLANT(i, get_group_id(0))] % 2)
        synchronise();
    out[i] = i;
}

// run: 16/16 fresh(16)
kernel void a_barrier_on_each_side(global int *out)
{
    int lid = get_local_id(0);
    if (PLANT(lid < 8, get_group_id(0) == 0)) {
        out[lid] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // finds: divergence
    } else {
        barrier(CLK_LOCAL_MEM_FENCE); // or here
        out[lid] = 2;
    }
}

// run: 16/16 ints(16) fresh(16)
kernel void copy_by_one_work_item(global const int *in, global int *out)
{
    local int tile[16];
    if (PLANT(get_local_id(0) == 0, true)) {
        event_t done = async_work_group_copy(tile, in, 16, 0); // finds: divergence
        wait_group_events(1, &done); // or here
    }
    out[get_global_id(0)] = 0;
}
