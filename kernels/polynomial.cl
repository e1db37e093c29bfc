// Horner's rule at each point.
kernel void polynomial(global const float *x, constant float *coefficients, int terms,
                       global float *y)
{
    size_t i = get_global_id(0);
    float sum = 0.0f;
    for (int k = 0; k < terms; k++)
        sum = mad(sum, x[i], coefficients[k]);
    y[i] = sum;
}
