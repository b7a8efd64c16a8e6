// The last steps of a reduction rely on a warp running in lockstep.
// launch: global=128 local=64
// args: x[128] range 1 1; sums[2] unwritten
kernel void reduce(global const int *x, global int *sums) {
    volatile local int partial[64];
    int l = get_local_id(0);
    partial[l] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step > 0; step /= 2) {
        if (l < step)
            partial[l] += partial[l + step]; // expect: data-race argument=partial
#if !BUG
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    if (l == 0)
        sums[get_group_id(0)] = partial[0];
}
