// A barrier is expected to order two groups.
// launch: global=64 local=32
// args: scratch[64] constant 0; y[64] unwritten
// tags: quick
kernel void exchange(global int *scratch, global int *y) {
    int i = get_global_id(0);
    scratch[i] = i + 1; // expect: data-race argument=scratch
    barrier(CLK_GLOBAL_MEM_FENCE);
    y[i] = scratch[i ^ (BUG ? 32 : 16)]; // expect: data-race argument=scratch
}
