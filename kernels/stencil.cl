// One step of heat diffusion on a grid with clamped edges.
kernel void stencil(global const float *in, int width, int height, global float *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float left = in[y * width + max(x - 1, 0)];
    float right = in[y * width + min(x + 1, width - 1)];
    float up = in[max(y - 1, 0) * width + x];
    float down = in[min(y + 1, height - 1) * width + x];
    out[y * width + x] = 0.6f * in[y * width + x] + 0.1f * (left + right + up + down);
}
