// The inclusive prefix sum of each work-group's elements.
kernel void scan(global const uint *in, local uint *sums, global uint *out)
{
    int lid = get_local_id(0);
    sums[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < get_local_size(0); offset *= 2) {
        uint before = lid >= offset ? sums[lid - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[lid];
}
