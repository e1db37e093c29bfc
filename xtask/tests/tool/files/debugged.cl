/* Tests find a line by the word in the comment at its end. */
int window(global const int *in, int first, int count) {
  int sum = 0;                             // entry
  for (int k = 0; k <= count; k++)         // planted
    sum += in[first + k];                  // add
  return sum;                              // return
}

/* Should give each work-item the sum of its own element and the next. */
kernel void pairs(global const int *in, global int *out, int n) { // heading
  int i = get_global_id(0);                // first
  // gap
  if (i + 1 < n) {                         // test
    int total = window(in, i, 2);          // call
    out[i] = total;                        // store
  } else {
    out[i] = in[i];                        // edge
  }
}                                          // end

typedef enum { DARK, LIT = 5 } Light;
typedef struct Particle {
  float4 position;
  uchar tags[3];
  Light light;
  union { int whole; float real; };
  struct Particle *next;
} Particle;
constant short table[2][3] = {{1, 2, 3}, {-4, -5, -6}};

kernel void kinds(global const int *in, global int *out, int n) {
  local int tile[8];
  size_t id = get_local_id(0);
  Particle p = {(float4)(1, 2.5f, -3, 0.1f), {7, 8, 255}, LIT, {0x3f800000}, 0};
  p.next = &p;
  float3 partly;
  partly.y = 4;
  double wide = 1.0 / 3;
  bool is_odd = id & 1;
  long negative = -5000000000;
  int8 many = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
  local int *mine = tile + id;
  constant short *row = table[1];
  *mine = in[get_global_id(0)];            // share
  barrier(CLK_LOCAL_MEM_FENCE);
  {
    int n = 3;
    out[get_global_id(0)] = tile[7 - id] + n + row[0]; // inner
  }
  p.tags[0] = 1;                           // outer
}

kernel void rounds(global const int *in, global int *out, int n) {
  int sum = 0;
  for (int k = 0; k < 5; k++) sum += in[k]; // round
  int chosen = sum > 0                     // choice
      ? sum
      : n;
  out[get_global_id(0) / 2] = chosen;      // racy
}

kernel void far(global const int *in, global int *out, int n) {
  global int *beyond = out + 1000;
  *beyond = 1;                             // far
}

kernel void forever(volatile global int *in, global int *out, int n) {
  while (in[0] == 0)                       // spin
    out[0] = 1;
}
