// Sorts each run of 16 elements with a bitonic network, whose wires are shuffles.
// options: -cl-std=CL3.0
__attribute__((intel_reqd_sub_group_size(16)))
kernel void shuffle_sort(global const uint *in, global uint *out)
{
    uint lane = get_sub_group_local_id(), own = in[get_global_id(0)];
    for (uint run = 2; run <= 16; run *= 2) {
        for (uint distance = run / 2; distance > 0; distance /= 2) {
            uint other = sub_group_shuffle_xor(own, distance);
            bool keeps_least = ((lane & distance) == 0) == ((lane & run) == 0);
            own = keeps_least ? min(own, other) : max(own, other);
        }
    }
    out[get_global_id(0)] = own;
}
