// A geometric series at each point, summed in `float`.
kernel void float_series(global const float *x, int terms, global float *y)
{
    size_t i = get_global_id(0);
    float ratio = x[i], first = 1 - ratio, sum = 0;
    for (int k = 0; k < terms; k++) {
        float scaled = sum * ratio;
        sum = scaled + first * ratio;
    }
    y[i] = sum;
}
