// A reduction's guard lets in one work-item too many, whose cell another reads.
// launch: global=32 local=32
// args: x[32] range 1 1; sum[1] unwritten
kernel void reduce(global const int *x, global int *sum) {
    local int partial[33];
    int l = get_local_id(0);
    partial[l] = x[l];
    if (l == 0)
        partial[32] = 1;
    for (int step = 16; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step + BUG)
            partial[l] += partial[l + step]; // expect: data-race argument=partial
    }
    if (l == 0)
        *sum = partial[0];
}
