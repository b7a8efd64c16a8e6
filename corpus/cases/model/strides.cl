// A stride of 4 KB takes a sector for each lane, one of 8 bytes twice the least, and a shift one more.
// launch: global=256 local=64
// args: x[262144] constant 1; y[256] unwritten
// tags: quick
kernel void strided(global const float *x, global float *y) {
    int i = get_global_id(0);
    float sum = x[i * 1024]; // model: global_reads=32/4 advice=uncoalesced
    sum += x[i * 2]; // model: global_reads=8/4 advice=?
    sum += x[i + 1]; // model: global_reads=5/4
    y[i] = sum; // model: global_writes=4/4
}
