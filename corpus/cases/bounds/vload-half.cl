// A pair of halves is read from the last element.
// launch: global=32 local=8
// args: samples[32]; means[32] constant 0
kernel void smooth(global const half *samples, global float *means) {
    int i = get_global_id(0);
    if (i < 31 + BUG) {
        float2 pair = vload_half2(0, samples + i); // expect: out-of-bounds argument=samples work_item=31,0,0
        means[i] = (pair.x + pair.y) / 2;
    }
}
