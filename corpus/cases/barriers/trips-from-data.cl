// The number of trips is read from memory: for each work-item, or in the twin for each group.
// launch: global=16 local=8
// args: trips[16] constant 3 5 2 4; y[16] unwritten
// tags: quick
kernel void repeat(global const int *trips, global int *y) {
    int count = trips[BUG ? get_global_id(0) : get_group_id(0)], value = 1;
    for (int k = 0; k < count; k++) {
        value *= 3;
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    }
    y[get_global_id(0)] = value;
}
