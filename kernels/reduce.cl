// Sums each work-group's elements as a tree. The group's size is a power of two.
kernel void reduce(global const uint *in, uint count, local uint *partial, global uint *sums)
{
    uint lid = get_local_id(0), i = get_global_id(0);
    partial[lid] = i < count ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
        if (lid < stride)
            partial[lid] += partial[lid + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}
