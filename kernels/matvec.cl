// y = A x with a row per work-item, so neighbours read far apart.
kernel void matvec(global const float *a, global const float *x, uint n, global float *y)
{
    global const float *row = a + get_global_id(0) * n;
    float sum = 0.0f;
    for (uint j = 0; j < n; j++)
        sum += row[j] * x[j];
    y[get_global_id(0)] = sum;
}
