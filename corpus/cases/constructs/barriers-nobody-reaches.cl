// Work-items part ways around barriers, but none of them comes to one.
// launch: global=16 local=8
// args: x[16]; out[16] unwritten; rounds = 0
// tags: quick
int settle(int value, int rounds) {
    for (int round = 0; round < rounds; round++)
        barrier(CLK_LOCAL_MEM_FENCE);
    return 2 * value;
}

kernel void parted(global const int *x, global int *out, int rounds) {
    int i = get_global_id(0), calls = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = x[i] % 3 ? settle(x[i], rounds) + calls++ : -1;
    if (x[i] > 11)
        return;
    out[i] += settle(calls, rounds);
}
