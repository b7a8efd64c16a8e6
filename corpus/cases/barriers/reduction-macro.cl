// A macro's barrier ends up inside the guard of a reduction's step.
// launch: global=16 local=16
// args: x[16]; sum[1] unwritten
// allow: data-race
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

kernel void reduce(global const int *x, global int *sum) {
    local int partial[16];
    int l = get_local_id(0);
    partial[l] = x[l];
    SYNC();
    for (int step = 8; step > 0; step /= 2) {
#if BUG
        if (l < step) {
            partial[l] += partial[l + step];
            SYNC(); // expect: barrier-divergence
        }
#else
        if (l < step)
            partial[l] += partial[l + step];
        SYNC();
#endif
    }
    if (l == 0)
        *sum = partial[0];
}
