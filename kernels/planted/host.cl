// Sound kernels whose host makes the mistake.

// run: 16/16 mapped(16)|unmapped(16) fresh(16)
kernel void reads_a_mapped_buffer(global int *in, global int *out) // finds: mapped
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

// run: 16/16 mapped_to_read(16)|unmapped(16)
kernel void writes_a_mapped_buffer(global int *out) // finds: mapped
{
    out[get_global_id(0)] = 1;
}

// run: 16/16 released(16)|ints(16) fresh(16)
kernel void reads_a_released_buffer(global int *in, global int *out) // finds: released
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

// run: 16/16 leaked(16)|ints(16)
kernel void buffer_never_released(global int *out) // finds: leak
{
    out[get_global_id(0)] = 1;
}

// run: 60/16|64/16 fresh(64)
kernel void group_does_not_divide_range(global int *out) // finds: api-error
{
    out[get_global_id(0)] = 1;
}

// run: 16/16 read_too_far(16)|ints(16)
kernel void host_reads_past_the_end(global int *out) // finds: api-error
{
    out[get_global_id(0)] = 1;
}
