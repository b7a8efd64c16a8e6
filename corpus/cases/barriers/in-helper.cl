// A helper with a barrier is called under a guard.
// launch: global=16 local=16
// args: x[16]; y[16] constant 0
int through_local(local int *cells, int value) {
    cells[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    return cells[get_local_id(0)];
}

kernel void copy_some(global const int *x, global int *y) {
    local int cells[16];
    int l = get_local_id(0);
    if (x[BUG ? l : 9] > 4)
        y[l] = through_local(cells, x[l]);
}
