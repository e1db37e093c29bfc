// RGBA pixels to luma.
kernel void grayscale(global const uchar4 *pixels, int count, global uchar *luma)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    float4 p = convert_float4(pixels[i]);
    luma[i] = convert_uchar_sat_rte(0.299f * p.x + 0.587f * p.y + 0.114f * p.z);
}
