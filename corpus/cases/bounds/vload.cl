// The offset of vload4 counts vectors, and is given in elements.
// launch: global=16 local=8
// args: x[64]; out[16] unwritten
kernel void quads(global const float *x, global float4 *out) {
    int i = get_global_id(0);
    out[i] = vload4(BUG ? 4 * i : i, x); // expect: out-of-bounds argument=x
}
