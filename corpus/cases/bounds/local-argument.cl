// The host gives room for 32 floats, and the kernel takes one more for a total.
// launch: global=32 local=32
// args: x[32]; scratch = local 128; other = local 128; y[32] unwritten
kernel void share_last(global const float *x, local float *scratch, local float *other, global float *y) {
    int l = get_local_id(0);
    other[l] = x[l];
    if (l == 0)
        scratch[get_local_size(0) - !BUG] = x[31]; // expect: out-of-bounds argument=scratch index=32 size=32 work_item=0,0,0
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = other[31 - l];
}
