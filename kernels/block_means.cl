// Subtracts from each element the mean of its work-group, which is small.
kernel void block_means(global const float *in, local float *block, global float *out)
{
    int size = get_local_size(0);
    block[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int i = 0; i < size; i++)
        sum += block[i];
    out[get_global_id(0)] = block[get_local_id(0)] - sum / size;
}
