// C = A B for square matrices, one element per work-item.
kernel void matmul_naive(global const float *a, global const float *b, int n, global float *c)
{
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}
