// y = A x for a matrix in compressed sparse rows.
kernel void spmv(global const uint *row_starts, global const uint *columns,
                 global const float *values, global const float *x, global float *y)
{
    uint row = get_global_id(0);
    float sum = 0.0f;
    for (uint i = row_starts[row]; i < row_starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
