// A single work-item, the first of the last group, leaves early.
// launch: global=8x8 local=4x4
// args: y[64] constant 0
kernel void fill(global int *y) {
    int i = get_global_id(1) * 8 + get_global_id(0);
    if (BUG && i == 36)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence
    y[i] = i;
}
