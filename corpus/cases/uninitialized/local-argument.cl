// The clearing loop covers half of a local argument.
// launch: global=8 local=8
// args: scratch = local 64; y[8] unwritten
kernel void clear_and_read(local float *scratch, global float *y) {
    int l = get_local_id(0);
    for (int k = l; k < (BUG ? 8 : 16); k += 8)
        scratch[k] = k;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = scratch[l + 1]; // expect: uninitialized-read argument=scratch index=8 work_item=7,0,0
}
