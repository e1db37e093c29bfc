#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { float x, y, z; } Point;
constant float weights[4] = {1, 2, 3, 4};
float twice(float x) { return x + x; }

kernel void arithmetic(global float *in, global float *out) {
  int i = get_global_id(0);
  float4 v = (float4)(in[i]);
  v = v * v + v;
  double d = (double)v.x * v.y;
  half h = (half)v.z; h = h - h;
  float f = sqrt(v.w) / dot(v, v);
  int bits = (i << 2) ^ i;
  f = twice(twice(f));
  out[i] = f;
}

kernel void accesses(global float *in, global float *out) {
  int i = get_global_id(0), l = get_local_id(0);
  local float words[256];
  local double pairs[64];
  float4 whole = ((global float4 *)in)[i];
  float one = ((global float4 *)in)[i].y;
  float shifted = in[i + 1];
  float same = in[7];
  Point point = ((global Point *)in)[i];
  words[2 * l] = one;
  pairs[l] = shifted;
  barrier(CLK_LOCAL_MEM_FENCE);
  float broadcast = words[0];
  float weight = weights[i % 4];
  float own[2] = {same, weight};
  float picked = own[i % 2];
  out[i] = dot(whole, whole) + point.x + point.y + point.z + broadcast + picked + pairs[l];
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copied = async_work_group_copy(words, in, 256, 0);
  wait_group_events(1, &copied);
}

kernel void diverging(global float *in, global float *out) {
  int i = get_global_id(0), l = get_local_id(0);
  float sum = 0;
  if (l % 4 == 0)
    sum += in[i];
  if (l < 32)
    sum += 1;
  for (int k = 0; k < l % 32; k++) {
    if (k == 20) break;
    sum += 2;
  }
  out[i] = sum + 1;
}

kernel void contending(global uint *counter, global float *out) {
  uint seen = *counter, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(counter, expected, expected + 1);
  } while (seen != expected);
  out[seen * 7 % 4096] = 1;
}
