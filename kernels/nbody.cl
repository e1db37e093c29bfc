// All-pairs gravity. A body is its position and, in w, its mass.
kernel void nbody(global const float4 *bodies, local float4 *tile, global float4 *acceleration)
{
    size_t lid = get_local_id(0), size = get_local_size(0);
    float4 self = bodies[get_global_id(0)];
    float4 sum = 0.0f;
    for (size_t base = 0; base < get_global_size(0); base += size) {
        tile[lid] = bodies[base + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t j = 0; j < size; j++) {
            float4 d = tile[j] - self;
            d.w = 0.0f;
            float inverse = rsqrt(dot(d, d) + 0.01f);
            sum += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    acceleration[get_global_id(0)] = sum;
}
