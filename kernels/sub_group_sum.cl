// Sums each work-group's elements: each sub-group sums its own, and the first adds up those sums.
// options: -cl-std=CL3.0
kernel void sub_group_sum(global const uint *in, uint count, local uint *partial, global uint *sums)
{
    uint i = get_global_id(0), lane = get_sub_group_local_id();
    uint sum = sub_group_reduce_add(i < count ? in[i] : 0);
    if (lane == 0)
        partial[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        sum = 0;
        for (uint k = lane; k < get_num_sub_groups(); k += get_sub_group_size())
            sum += partial[k];
        sum = sub_group_reduce_add(sum);
        if (lane == 0)
            sums[get_group_id(0)] = sum;
    }
}
