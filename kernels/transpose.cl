// Transposes a square matrix through a padded tile.
#define TILE 16

kernel void transpose(global const float *in, int n, global float *out)
{
    local float tile[TILE][TILE + 1];
    int lx = get_local_id(0), ly = get_local_id(1);
    tile[ly][lx] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int x = get_group_id(1) * TILE + lx;
    int y = get_group_id(0) * TILE + ly;
    out[y * n + x] = tile[lx][ly];
}
