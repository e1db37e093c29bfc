// The running sum within each work-group: each sub-group scans its own elements with shuffles, and
// then adds the totals of the sub-groups before it.
// options: -cl-std=CL3.0
kernel void shuffle_scan(global const uint *in, local uint *totals, global uint *out)
{
    uint lane = get_sub_group_local_id(), sum = in[get_global_id(0)];
    for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {
        uint before = sub_group_shuffle_up(sum, distance);
        if (lane >= distance)
            sum += before;
    }
    if (lane == get_sub_group_size() - 1)
        totals[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint offset = 0;
    for (uint k = lane; k < get_sub_group_id(); k += get_sub_group_size())
        offset += totals[k];
    out[get_global_id(0)] = sum + sub_group_reduce_add(offset);
}
