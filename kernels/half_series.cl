// A geometric series at each point, summed in `half`.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_series(global const float *x, int terms, global float *y)
{
    size_t i = get_global_id(0);
    half ratio = x[i], first = 1 - ratio, sum = 0;
    for (int k = 0; k < terms; k++) {
        half scaled = sum * ratio;
        sum = scaled + first * ratio;
    }
    y[i] = sum;
}
