// Data races. Both sides are marked.

// run: 32/16 ints(32) fresh(32)
kernel void missing_barrier(global int *in, global int *out)
{
    local int tile[16];
    int lid = get_local_id(0);
    tile[lid] = in[get_global_id(0)]; // finds: race
    PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
    out[get_global_id(0)] = tile[15 - lid]; // finds: race
}

// run: 16/16 ints(64) fresh(16)
kernel void tile_reused_too_soon(global int *in, global int *out)
{
    local int tile[16];
    int lid = get_local_id(0), sum = 0;
    for (int base = 0; base < 64; base += 16) {
        tile[lid] = in[base + lid]; // finds: race
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += tile[k]; // finds: race
        PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
    }
    out[lid] = sum;
}

// run: 64/64 ints(64) fresh(1)
kernel void reduction_trusts_lockstep(global int *in, global int *out)
{
    local int partial[64];
    int lid = get_local_id(0);
    partial[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 32; stride > 0; stride /= 2) {
        if (lid < stride)
            partial[lid] += partial[lid + stride]; // finds: race
        if (PLANT(stride > 16, true))
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        out[0] = partial[0];
}

// run: 16/16 ints(16) local(16)
kernel void scan_in_place(global int *data, local int *sums)
{
    int lid = get_local_id(0);
    sums[lid] = data[lid];
    for (int offset = 1; offset < 16; offset *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = lid >= offset ? sums[lid - offset] : 0; // finds: race
        PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
        sums[lid] += before; // finds: race
    }
    data[lid] = sums[lid];
}

// run: 16/16 zeros(16) fresh(16)
kernel void barrier_fences_the_wrong_memory(global int *staging, global int *out)
{
    int i = get_global_id(0);
    staging[i] = i + 1; // finds: race
    barrier(PLANT(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    out[i] = staging[15 - i]; // finds: race
}

// run: 16/16 fresh(16)
kernel void fence_in_place_of_a_barrier(global int *out)
{
    local int tile[16];
    int lid = get_local_id(0);
    tile[lid] = lid; // finds: race
    PLANT(mem_fence, barrier)(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[lid ^ 1]; // finds: race
}

// run: 32/16|32/32 zeros(32) fresh(32)
kernel void barrier_between_groups(global int *staging, global int *out)
{
    int i = get_global_id(0);
    staging[i] = i + 1; // finds: race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = staging[31 - i]; // finds: race
}

// run: 64/16 ints(64) zeros(1)
kernel void groups_share_a_total(global int *in, global int *total)
{
    int value = in[get_global_id(0)];
    if (get_local_id(0) == 0)
        PLANT(*total += value + 1, atomic_add(total, value + 1)); // finds: race
}

// run: 64/16 fresh(64)
kernel void local_id_in_global_buffer(global int *out)
{
    out[PLANT(get_local_id(0), get_global_id(0))] = get_global_id(0); // finds: race
}

// run: 64/16 ints(64) fresh(64)
kernel void stencil_in_place(global int *grid, global int *next)
{
    int i = get_global_id(0);
    int sum = grid[max(i - 1, 0)] + grid[min(i + 1, 63)]; // finds: race
    PLANT(grid, next)[i] = sum; // finds: race
}

// run: 32/32 ints(32) fresh(4)
kernel void counters_cleared_without_a_barrier(global int *in, global int *out)
{
    local int bins[4];
    int lid = get_local_id(0);
    if (lid < 4)
        bins[lid] = 0; // finds: race
    PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
    atomic_inc(&bins[in[lid] / 8]); // finds: race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 4)
        out[lid] = bins[lid];
}

// run: 32/16 zeros(1) fresh(32)
kernel void plain_read_of_an_atomic(global int *counter, global int *out)
{
    atomic_inc(counter); // finds: race
    out[get_global_id(0)] = PLANT(*counter, atomic_or(counter, 0)); // finds: race
}

// run: 16/16 zeros(8)
kernel void overlapping_widths(global uchar *bytes)
{
    int i = get_global_id(0);
    PLANT(vstore2((uchar2)(i), 0, bytes + i), bytes[i] = i); // finds: race
}

// A read that its guard prevents is no side of a race.
// run: 16/16 ints(16) fresh(16)
kernel void guarded_read(global int *data, global int *out)
{
    int i = get_global_id(0);
    if (i == 0)
        data[0] = 7; // finds: race
    out[i] = PLANT(i <= 1, i < 1) ? data[0] : 0; // finds: race
}

// run: 16/16 ints(16) fresh(16)
kernel void copy_starts_too_soon(global int *in, global int *out)
{
    local int tile[16];
    tile[get_local_id(0)] = in[15 - get_local_id(0)]; // finds: race
    PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
    event_t done = async_work_group_copy(out, tile, 16, 0); // finds: race
    wait_group_events(1, &done);
}

// run: 64/16 ints(64) fresh(64)
kernel void tile_refilled_while_others_read(global int *in, global int *out)
{
    local int tile[16];
    int lid = get_local_id(0), sum = 0;
    tile[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = 0; n < 16; n++)
        sum += tile[n]; // finds: race
    barrier(PLANT(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));
    tile[lid] = sum; // finds: race
    out[get_global_id(0)] = tile[lid];
}

// run: 64/16 ints(64) zeros(1)
kernel void everyone_raises_a_flag(global int *in, global int *flag)
{
    if (in[get_global_id(0)] > 10)
        PLANT(*flag = 1, atomic_xchg(flag, 1)); // finds: same-value-race
}

// run: 16/16 fresh(16) 5
kernel void everyone_sets_a_local(global int *out, int n)
{
    local int limit;
    if (PLANT(true, get_local_id(0) == 0))
        limit = n; // finds: same-value-race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = limit;
}

// run: 32/16 ints(32) fresh(32)
kernel void counter_cleared_too_late(global int *in, global int *out)
{
    local int count;
    if (get_local_id(0) == 0)
        count = 0; // finds: race
    PLANT(, barrier(CLK_LOCAL_MEM_FENCE));
    atomic_inc(&count); // finds: race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

// run: 16/16 ints(16) fresh(1)
kernel void counter_read_by_its_last_user(global int *in, global int *out)
{
    atomic_inc(in); // finds: race
    PLANT(, barrier(CLK_GLOBAL_MEM_FENCE));
    if (get_local_id(0) == 15)
        out[0] = in[0]; // finds: race
}

// run: 32/16 ints(32) fresh(1)
kernel void retry_loop_reads_plainly(global int *in, global int *out)
{
    PLANT(, volatile) global int *sum = in;
    int old;
    do
        old = *sum; // finds: race
    while (atomic_cmpxchg(sum, old, old + 2) != old); // finds: race
}

// run: 32/16 ints(64) fresh(1)
kernel void components_shared_out_badly(global int4 *in, global int *out)
{
    global int4 *pair = in + get_global_id(0) / 2;
    if (get_global_id(0) % 2 == 0)
        pair->x = 100; // finds: race
    else
        pair->PLANT(x, y) = 200; // finds: race
}

// run: 4/1 zeros(4) zeros(1) zeros(1)
kernel void counter_reset_by_the_wrong_group(global int *parts, global int *count, global int *out)
{
    parts[get_group_id(0)] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(count) == PLANT(2, 3)) // finds: race
        *count = 0; // finds: race
}

// run: 32/16 zeros(32) zeros(1) zeros(16)
kernel void last_group_sums_unfenced_parts(global int *parts, global int *count, global int *out)
{
    local bool is_last;
    size_t lid = get_local_id(0);
    parts[get_global_id(0)] = 1; // finds: race
    PLANT(if (lid == 0), ) mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0)
        is_last = atomic_inc(count) == 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last)
        out[lid] = parts[lid] + parts[16 + lid]; // finds: race
}
