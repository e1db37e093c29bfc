// A 3x3 median filter on bytes, by insertion sort.
kernel void median(global const uchar *in, int width, int height, global uchar *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            uchar value = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            int at = count++;
            while (at > 0 && window[at - 1] > value) {
                window[at] = window[at - 1];
                at--;
            }
            window[at] = value;
        }
    }
    out[y * width + x] = window[4];
}
