// The barrier orders local memory, and the data is global.
// launch: global=64 local=32
// args: scratch[64] constant 0; y[64] unwritten
kernel void exchange(global int *scratch, global int *y) {
    int i = get_global_id(0);
    scratch[i] = i + 1; // expect: data-race argument=scratch
#if BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
    y[i] = scratch[i ^ 1]; // expect: data-race argument=scratch
}
