// STREAM's triad: two loads and a store for each multiply-add.
kernel void triad(global const float *a, global const float *b, float scale, global float *out)
{
    size_t i = get_global_id(0);
    out[i] = a[i] + scale * b[i];
}
