// Multiplies each vertex by a 4x4 matrix, stored by columns.
kernel void transform(global const float4 *vertices, constant float4 *matrix, global float4 *out)
{
    size_t i = get_global_id(0);
    float4 v = vertices[i];
    out[i] = matrix[0] * v.x + matrix[1] * v.y + matrix[2] * v.z + matrix[3] * v.w;
}
