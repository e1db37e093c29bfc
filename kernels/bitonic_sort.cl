// Sorts each work-group's elements. The group's size is a power of two.
kernel void bitonic_sort(global const uint *in, local uint *keys, global uint *out)
{
    uint i = get_local_id(0);
    keys[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= get_local_size(0); run <<= 1) {
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            uint partner = i ^ gap;
            if (partner > i) {
                uint a = keys[i], b = keys[partner];
                if ((a > b) == ((i & run) == 0)) {
                    keys[i] = b;
                    keys[partner] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = keys[i];
}
