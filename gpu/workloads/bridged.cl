// Kernels that use what OpenCL passes differently from CUDA.

constant float table[4] = {1, 2, 3, 4};

typedef struct {
  int whole;
  char letter;
  double real;
} Mixed;

__attribute__((noinline)) ulong place(uint axis) {
  return get_global_id(axis) + 3 * get_group_id(axis) + 5 * get_num_groups(axis) + 7 * get_global_offset(axis);
}

kernel void ids(global ulong *out) {
  ulong at = 0, sum = get_work_dim();
  for (uint axis = 0; axis < 3; axis++) {
    at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    sum = sum * 1009 + place(axis) + 11 * get_local_size(axis) + 13 * get_global_size(axis);
  }
  out[at] = sum;
}

// With so many registers, a driver might choose smaller groups.
kernel void crowded(global ulong *out) {
  ulong held[90], sum = 0;
#pragma unroll
  for (int i = 0; i < 90; i++) held[i] = ((volatile global ulong *)out)[(1 << 20) + i];
#pragma unroll
  for (int i = 0; i < 90; i++) sum = sum * held[89 - i] + held[i];
  out[get_global_id(0)] = sum + get_local_size(0) + 1024 * get_local_size(1);
}

__attribute__((noinline)) float both(constant float *fixed, local float *shared, int i) {
  return fixed[i] + shared[i];
}

kernel void arguments(global float *out, constant float *fixed, local char *bytes, local double4 *wide, Mixed mixed,
                      float3 vector, char small) {
  local float own[16];
  int i = get_local_id(0);
  own[i] = fixed[i] + table[i & 3];
  bytes[i] = mixed.letter + i;
  wide[i] = mixed.real + mixed.whole * i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = both(table, own, i & 3) + both(fixed, own, 15 - i) + bytes[15 - i] + wide[15 - i].y + vector.z + small;
  if (i == 0) printf("%d\n", i);
}

#ifndef ALIGNMENT
#define ALIGNMENT 4
#endif

kernel void tiled(global float *c, global const float *a, global const float *b) {
  local float rows[256] __attribute__((aligned(ALIGNMENT))), columns[256] __attribute__((aligned(ALIGNMENT)));
  int n = get_global_size(0), x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    rows[j * 16 + i] = a[y * n + tile + i];
    columns[j * 16 + i] = b[(tile + j) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += rows[j * 16 + k] * columns[k * 16 + i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[y * n + x] = sum;
}

kernel void ticketing(global uint *out) { out[1 + get_global_id(0)] = atomic_inc(out); }

kernel void pictured(global float4 *out, read_only image2d_t in) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  out[at.y * get_global_size(0) + at.x] = read_imagef(in, at);
}
