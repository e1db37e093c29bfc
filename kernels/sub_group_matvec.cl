// A matrix times a vector, with a sub-group for each row.
// options: -cl-std=CL3.0
__attribute__((intel_reqd_sub_group_size(32)))
kernel void sub_group_matvec(global const float *matrix, global const float *x, uint columns, global float *y)
{
    uint row = get_global_id(0) / 32;
    float sum = 0;
    for (uint column = get_sub_group_local_id(); column < columns; column += 32)
        sum += matrix[row * columns + column] * x[column];
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0)
        y[row] = sum;
}
