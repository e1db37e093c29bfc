// Bugs with the functions of extensions. A sub-group has 32 work-items, unless a kernel says otherwise.
// options: -cl-std=CL3.0

#define SIXTEEN __attribute__((intel_reqd_sub_group_size(16)))

// run: 32/32 ints(32) zeros(32)
kernel void shuffle_from_an_inactive_lane(global int *in, global int *out)
{
    int i = get_global_id(0);
    if (i < 20)
        out[i] = sub_group_shuffle_xor(in[i], PLANT(8, 2)); // finds: arithmetic
}

// run: 32/32 ints(32) zeros(32)
kernel void broadcast_from_an_inactive_lane(global int *in, global int *out)
{
    int i = get_global_id(0);
    if (i % 2)
        out[i] = sub_group_non_uniform_broadcast(in[i], PLANT(0, 1)); // finds: arithmetic
}

// The upper lanes read past the end, which is harmless as long as nothing uses their sums.
// run: 32/32 ints(32) zeros(1)
kernel void sum_from_the_wrong_lane(global int *in, global int *out)
{
    int sum = in[get_global_id(0)];
    for (uint distance = 16; distance > 0; distance /= 2)
        sum += sub_group_shuffle_down(sum, distance); // finds: arithmetic
    if (get_sub_group_local_id() == PLANT(31, 0))
        *out = sum;
}

// run: 40/40|32/32 ints(40) zeros(40)
kernel void rotation_of_a_short_sub_group(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sub_group_rotate(in[i], 1); // finds: arithmetic
}

// run: 32/32 ints(32) zeros(32)
kernel void rotation_by_differing_amounts(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sub_group_rotate(in[i], PLANT(i, 3)); // finds: arithmetic
}

// run: 64/64 ints(64) zeros(64)
kernel void cluster_beyond_the_sub_group(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sub_group_clustered_reduce_add(in[i], PLANT(64, 32)); // finds: arithmetic
}

// run: 32/32 ints(32) zeros(32)
kernel void first_of_an_empty_ballot(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sub_group_ballot_find_lsb(sub_group_ballot(in[i] > PLANT(31, 30))); // finds: arithmetic
}

// run: 32/32 zeros(32)
kernel void shuffle_of_an_unset_value(global int *out)
{
    int i = get_global_id(0), value;
    if (i == 3)
        value = 7;
    out[i] = sub_group_shuffle(value, PLANT(4, 3)); // finds: uninitialised
}

// run: 16/16 ints(31)|ints(32) zeros(16)
kernel void block_past_the_end(global uint *in, global uint *out) SIXTEEN
{
    uint2 pair = intel_sub_group_block_read2(in); // finds: out-of-bounds
    out[get_global_id(0)] = pair.x + pair.y;
}

// run: 16/16 ints(32) zeros(16)
kernel void block_at_each_lanes_own_place(global uint *in, global uint *out) SIXTEEN
{
    int i = get_global_id(0);
    out[i] = intel_sub_group_block_read(in + PLANT(i, 1)); // finds: arithmetic
}

// run: 16/16 zeros(20)
kernel void misaligned_block(global uint *out) SIXTEEN
{
    intel_sub_group_block_write(out + PLANT(1, 4), 7); // finds: misaligned
}

// run: 24/24|32/32 zeros(32)
kernel void block_of_a_short_sub_group(global uint *out) SIXTEEN
{
    intel_sub_group_block_write(out + 16 * get_sub_group_id(), 7); // finds: arithmetic
}

// run: 32/32 zeros(16)
kernel void block_by_part_of_a_sub_group(global uint *out) SIXTEEN
{
    if (get_local_id(0) < PLANT(8, 16))
        intel_sub_group_block_write(out, 7); // finds: divergence
}

// run: 32/32 zeros(1)
kernel void float_sum_that_is_not_atomic(global float *sum)
{
    PLANT(*sum += get_global_id(0), atomic_fetch_add((global atomic_float *)sum, get_global_id(0))); // finds: race
}

// run: 32/32 zeros(32)
kernel void field_beyond_its_integer(global uint *out)
{
    uint i = get_global_id(0);
    out[i] = bitfield_extract_unsigned(~i, i, PLANT(2, 1)); // finds: arithmetic
}

// run: 32/32 zeros(32) 24|32
kernel void false_assumption(global int *out, int n)
{
    __builtin_assume(n % 16 == 0); // finds: arithmetic
    out[get_global_id(0)] = n / 16;
}

// run: 32/32 ints(32) zeros(1)
kernel void maximum_from_the_wrong_lane(global int *in, global int *out)
{
    int best = in[get_global_id(0)];
    int other = sub_group_shuffle_down(best, 1); // finds: arithmetic
    if (other > best)
        best = other;
    if (get_sub_group_local_id() == PLANT(31, 0))
        *out = best;
}

// run: 32/32 zeros(32)
kernel void reduction_before_a_break(global int *out)
{
    int i = get_global_id(0);
    for (int turn = 0; turn < 2; turn++)
        if (turn == PLANT(i % 2, 1)) {
            out[i] = sub_group_reduce_add(i); // finds: divergence
            break;
        }
}
