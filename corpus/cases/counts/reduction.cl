// Each of 4 groups takes 6 steps, with 63 additions in all.
// launch: global=256 local=64
// args: x[256]; sums[4] unwritten; partial = local 256
kernel void reduce(global const int *x, global int *sums, local int *partial) {
    int l = get_local_id(0); // count: 256
    partial[l] = x[get_global_id(0)]; // count: 256 global_read=256*4 local_write=256*4
    for (int step = 32; step > 0; step >>= 1) { // count: 256*7 int=256*7+256*6
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // count: 256*6 barriers=256*6
        if (l < step) // count: 256*6 int=256*6
            partial[l] += partial[l + step]; // count: 4*63 local_read=4*63*8 local_write=4*63*4 int=4*63*2
    }
    if (l == 0) // count: 256 int=256
        sums[get_group_id(0)] = partial[0]; // count: 4 local_read=4*4 global_write=4*4
}
