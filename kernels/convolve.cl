// A square filter with clamped edges.
kernel void convolve(global const float *in, constant float *weights, int radius, global float *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float sum = 0.0f;
    int tap = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[tap++] * in[row * width + clamp(x + dx, 0, width - 1)];
    }
    out[y * width + x] = sum;
}
