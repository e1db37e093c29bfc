// Values that were never set, marked where they reach a branch, an address or global memory.

// run: 16/16 ints(16) fresh(16)
kernel void accumulator(global int *in, global int *out)
{
    int sum PLANT(, = 0);
    for (int k = 0; k < 16; k++)
        sum += in[k];
    out[get_global_id(0)] = sum; // finds: uninitialised
}

// run: 16/16 ints(16) zeros(16)
kernel void flag_set_on_one_path(global int *in, global int *out)
{
    int i = get_global_id(0), found PLANT(, = 0);
    if (in[i] > 7)
        found = 1;
    if (found) // finds: uninitialised
        out[i] = 1;
}

// run: 16/16 ints(16) fresh(16)
kernel void index_from_a_private_array(global int *in, global int *out)
{
    int i = get_global_id(0), order[4];
    for (int k = PLANT(1, 0); k < 4; k++)
        order[k] = 3 - k;
    out[i] = in[order[i % 4] & 15]; // finds: uninitialised
}

// run: 16/16 ints(16) fresh(16) 12
kernel void tile_partly_loaded(global int *in, global int *out, int n)
{
    local int tile[16];
    int lid = get_local_id(0);
    if (lid < n)
        tile[lid] = in[lid];
    PLANT(, else tile[lid] = 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = tile[15 - lid]; // finds: uninitialised
}

// run: 64/16 local(1) fresh(64)
kernel void local_set_by_the_first_group(local int *base, global int *out)
{
    if (PLANT(get_global_id(0), get_local_id(0)) == 0)
        *base = 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = *base; // finds: uninitialised
}

// run: 16/16 fresh(1)
kernel void local_counter_never_cleared(global int *out)
{
    local int count;
    PLANT(, if (get_local_id(0) == 0) count = 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        *out = count; // finds: uninitialised
}

// run: 16/16 fresh(16)|zeros(16)
kernel void buffer_never_written(global int *total)
{
    total[get_global_id(0)] += 1; // finds: uninitialised
}

// run: 16/16|8/8 half_written(16) fresh(16)
kernel void buffer_half_written(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = 2 * in[i]; // finds: uninitialised
}

// run: 16/16 fresh(64)
kernel void vector_filled_lane_by_lane(global int4 *out)
{
    int i = get_global_id(0);
    int4 v;
    v.x = i;
    v.y = 2 * i;
    v.z = 3 * i;
    PLANT(v.z, v.w) = 4 * i;
    out[i] = v + 1; // finds: uninitialised
}

// run: 16/16 fresh(16)
kernel void unset_component(global float *out)
{
    float4 v;
    v.xy = (float2)(get_global_id(0), 1.0f);
    float4 doubled = v * 2.0f;
    out[get_global_id(0)] = sqrt(PLANT(doubled.z, doubled.x)); // finds: uninitialised
}

typedef struct {
    char tag;
    int weight;
} Padded;

// Copying the padding after `tag` is fine.
// run: 16/16 fresh(32) fresh(16)
kernel void unset_field(global Padded *records, global int *out)
{
    int i = get_global_id(0);
    Padded record;
    record.tag = 1;
    PLANT(, record.weight = i);
    Padded copy = record;
    out[i] = copy.tag * copy.weight; // finds: uninitialised
    copy.weight = 0;
    records[i] = copy;
}

void parse(int code, int *length)
{
    if (code % 4 != 3)
        *length = code % 4;
    PLANT(, else *length = 0);
}

// run: 16/16 ints(16) zeros(16)
kernel void result_not_set_by_a_callee(global int *in, global int *out)
{
    int i = get_global_id(0), length;
    parse(in[i], &length);
    for (int k = 0; k < (length & 3); k++) // finds: uninitialised
        out[i]++;
}

typedef struct {
    char tag;
    int x, y;
} Tagged;

// run: 16/16 fresh(48)
kernel void member_left_out_of_a_copy(global Tagged *out)
{
    Tagged point;
    point.tag = 1;
    point.x = 2;
    PLANT(, point.y = 3);
    out[get_global_id(0)] = point; // finds: uninitialised
}

// run: 16/16 fresh(16)
kernel void half_a_tile_copied_out(global int *out)
{
    local int tile[16];
    if (get_local_id(0) < PLANT(8, 16))
        tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out, tile, 16, 0); // finds: uninitialised
    wait_group_events(1, &done);
}
