// Halves are stored from 1 on.
// launch: global=32 local=8
// args: x[32]; packed[32] constant 0
kernel void pack(global const float *x, global half *packed) {
    int i = get_global_id(0);
    vstore_half_rte(x[i], i + BUG, packed); // expect: out-of-bounds argument=packed index=32 size=32 work_item=31,0,0
}
