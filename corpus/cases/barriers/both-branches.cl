// Everyone reaches a barrier, but not the same one.
// launch: global=32 local=16
// args: y[32] unwritten
kernel void two_ways(global int *y) {
    int i = get_global_id(0);
    if ((BUG ? get_local_id(0) : get_group_id(0)) & 1) {
        y[i] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence
        y[i] = 2;
    }
}
