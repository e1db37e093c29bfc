kernel void naive(global const float *in, global float *out) {
  size_t x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float value = in[y * n + x];
  out[x * n + y] = value;
}

kernel void tiled(global const float *in, global float *out) {
  local float tile[32][32];
  size_t x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
  size_t left = 32 * get_group_id(0), top = 32 * get_group_id(1);
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

kernel void padded(global const float *in, global float *out) {
  local float tile[32][33];
  size_t x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
  size_t left = 32 * get_group_id(0), top = 32 * get_group_id(1);
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}
