// 4,096 work-items make 1,100,000 trips each, which is more than 2^32 in all.
// launch: global=4096 local=64
// args: x[4096]; y[4096] unwritten; trips = 1100000
// tags: long
kernel void spin(global const uint *x, global uint *y, int trips) {
    uint i = get_global_id(0), sum = 0; // count: 4096
    for (int k = 0; k < trips; k++) // count: 4096*1100001 int=4096*1100001+4096*1100000
        sum += x[i]; // count: 4096*1100000 global_read=4096*1100000*4 int=4096*1100000
    y[i] = sum; // count: 4096 global_write=4096*4
}
