// Smooths each row of a square, and writes it as a column.
kernel void transpose(global float *out, global const float *in, int side) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  float4 weights = (float4)(0.25f, 0.5f, 0.25f, 0);

  float sum = 0;
  for (int tap = -1; tap <= 1; tap++) {
    int from = clamp(x + tap, 0, side - 1);
    float weight = tap ? weights.x : weights.y;
    sum += weight * in[y * side + from];
  }
  out[x * side + y] = sum;
}
