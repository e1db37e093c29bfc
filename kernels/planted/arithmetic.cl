// Results that OpenCL C leaves undefined. Several twins still compute one, but never use it.
// options: -cl-std=CL3.0

// run: 16/16 ints(16) fresh(16)
kernel void division_by_zero(global int *in, global int *out)
{
    int i = get_global_id(0);
    int share = 100 / in[i]; // finds: arithmetic
    out[i] = PLANT(share, in[i] != 0 ? share : 0);
}

// run: 4/4 ints(16) fresh(16)
kernel void remainder_in_a_vector(global uint4 *in, global uint4 *out)
{
    uint4 divisor = in[get_global_id(0)];
    uint4 rest = 100 % divisor; // finds: arithmetic
    out[get_global_id(0)] = PLANT(rest, divisor == 0 ? 0 : rest);
}

// run: 16/16 ints(16) fresh(16)
kernel void masked_division(global int *in, global int *out)
{
    int i = get_global_id(0), is_zero = -(in[i] == 0);
    int share = 100 / in[i]; // finds: arithmetic
    out[i] = bitselect(share, 7, PLANT(~is_zero, is_zero));
}

// run: 16/16 ints(16) fresh(16)
kernel void division_through_local_memory(global int *in, global int *out)
{
    local int shares[16];
    int lid = get_local_id(0);
    shares[lid] = 100 / in[lid]; // finds: arithmetic
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lid] = shares[PLANT(15 - lid, max(15 - lid, 1))];
}

// run: 16/16 ints(16) fresh(16)
kernel void least_int_by_minus_one(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = (INT_MIN + PLANT(0, 1) + in[i]) / (in[i] * 2 - 1); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void float_too_large_for_a_byte(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = PLANT(convert_uchar, convert_uchar_sat)(in[i] * 20.0f); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void float_that_rounds_out_of_range(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = PLANT(convert_uint_rte, convert_uint)(in[i] - 0.75f); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void float_just_past_the_greatest_int(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = (int)(PLANT(0x1p31f, -0x1p31f) + in[i]); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void nan_to_int(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sqrt(in[i] - PLANT(1.0f, 0.0f)); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void mul24_of_25_bits(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = mad24(in[i] + PLANT(1, -1) * (1 << 23), 2, i); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void clamp_with_reversed_bounds(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = clamp(i, in[i], PLANT(8, 15)); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void smoothstep_with_equal_edges(global int *in, global float *out)
{
    int i = get_global_id(0);
    out[i] = smoothstep(PLANT(0.0f, -1.0f), in[i], 4.0f); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void mix_that_extrapolates(global int *in, global float *out)
{
    int i = get_global_id(0);
    out[i] = mix(1.0f, 2.0f, in[i] / PLANT(8.0f, 15.0f)); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void maximum_of_a_nan(global int *in, global float *out)
{
    int i = get_global_id(0);
    out[i] = PLANT(max, fmax)(log(in[i] - 1.0f), 0.0f); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void half_sine_of_a_large_angle(global int *in, global float *out)
{
    int i = get_global_id(0);
    out[i] = PLANT(half_sin, sin)(in[i] * 1e4f); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void read_past_a_vector(global int *in, global int *out)
{
    int i = get_global_id(0);
    int3 point = vload3(0, in);
    out[i] = point[in[i] % PLANT(4, 3)]; // finds: arithmetic
}

// run: 4/4 ints(4) fresh(16)
kernel void write_past_a_vector(global int *in, global int4 *out)
{
    int4 flags = 0;
    flags[in[get_global_id(0)] + PLANT(1, 0)] = 1; // finds: arithmetic
    out[get_global_id(0)] = flags;
}

// run: 16/8 ints(16) fresh(16)
kernel void broadcast_from_outside_the_group(global int *in, global int *out)
{
    size_t i = get_global_id(0), last = PLANT(get_global_size, get_local_size)(0) - 1;
    out[i] = work_group_broadcast(in[i], last); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void signed_hash(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = in[i] * PLANT(1103515245, 1103515245u); // finds: signed-overflow
}

// run: 16/16 ints(16) fresh(16)
kernel void midpoint(global int *in, global int *out)
{
    int low = in[get_global_id(0)], high = INT_MAX;
    out[get_global_id(0)] = PLANT((low + high) / 2, low + (high - low) / 2); // finds: signed-overflow
}

// run: 16/16 ints(16) fresh(16)
kernel void normalised_zero(global int *in, global float *out)
{
    int i = get_global_id(0);
    float inverse = 1.0f / (in[i] + PLANT(0, 1)); // finds: nan
    out[i] = in[i] * inverse + 1;
}

// run: 16/8 ints(16) fresh(16)
kernel void broadcast_from_two_sources(global int *in, global int *out)
{
    size_t i = get_global_id(0), source = PLANT(get_local_id, get_group_id)(0) % 2;
    out[i] = work_group_broadcast(in[i], source); // finds: arithmetic
}

// run: 16/16 ints(16) fresh(16)
kernel void division_multiplied_away(global int *in, global int *out)
{
    int divisor = in[get_global_id(0)];
    int share = 100 / divisor; // finds: arithmetic
    out[get_global_id(0)] = share * (divisor != PLANT(1, 0));
}
