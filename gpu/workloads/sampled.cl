// The kernels of programs/sampled.cu.

kernel void stream(global const float4 *from, global float4 *to) {
  for (int pass = 0; pass < PASSES; pass++)
    for (size_t i = get_global_id(0); i < BYTES / 16; i += get_global_size(0))
      to[i] = from[i] + (float4)(pass, 0, 0, 0);
}

kernel void crunch(global const float4 *from, global float4 *to) {
  float4 a = from[get_local_id(0)], b = from[get_local_id(0) + get_local_size(0)];
#pragma unroll 8
  for (int turn = 0; turn < 65536; turn++) a = a * a + 0.1f, b = b * b + 0.1f;
  to[get_global_id(0)] = a + b;
}

kernel void blink(global const float4 *from, global float4 *to) {
  to[get_local_id(0)] = from[get_local_id(0)];
}
