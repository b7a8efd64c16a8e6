// The last float4 lies only partly inside the buffer.
// launch: global=8 local=4
// args: x[30]; sums[8] constant 0; n = 30
kernel void sum_quads(global const float *x, global float *sums, int n) {
    int i = get_global_id(0);
    if (i < (BUG ? (n + 3) / 4 : n / 4)) {
        float4 quad = ((global const float4 *)x)[i]; // expect: out-of-bounds argument=x work_item=7,0,0
        sums[i] = quad.x + quad.y + quad.z + quad.w;
    }
}
