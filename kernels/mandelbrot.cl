// Escape times over [-2, 1] x [-1.5, 1.5].
kernel void mandelbrot(float step, int limit, global int *out)
{
    int px = get_global_id(0), py = get_global_id(1);
    float cx = -2.0f + px * step, cy = -1.5f + py * step;
    float x = 0.0f, y = 0.0f;
    int n = 0;
    while (n < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        n++;
    }
    out[py * get_global_size(0) + px] = n;
}
