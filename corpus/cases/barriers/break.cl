// Each work-item stops iterating when it has converged, where the twin takes a vote.
// launch: global=16 local=16
// args: x[16] range 1 7; y[16] unwritten
kernel void halve(global const int *x, global int *y) {
    local int busy[8];
    int l = get_local_id(0), value = x[l];
    if (l < 8)
        busy[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = 0; round < 8; round++) {
        value /= 2;
        if (value > 0)
            atomic_inc(&busy[round]);
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
        if (BUG ? value == 0 : busy[round] == 0)
            break;
    }
    y[l] = value + l;
}
