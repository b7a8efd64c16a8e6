// A jump to the end passes over the barrier.
// launch: global=16 local=8
// args: x[16] range -3 1; y[16] unwritten
kernel void skip_negative(global const int *x, global int *y) {
    int i = get_global_id(0), value = 0;
    if (x[BUG ? i : i & ~7] < 0)
        goto done;
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    value = x[i];
done:
    y[i] = value;
}
