// Doubles and longs, with values that floats and ints cannot hold.
// launch: global=8 local=8
// args: x[8] range 1e15 1; big[8] range 5000000000 1; y[8] unwritten; scale = 0.5
// needs: cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void doubles(global const double2 *x, global ulong *big, global double *y, double scale) {
    local double tile[8];
    int l = get_local_id(0);
    tile[l] = fma(x[l].x, scale, x[l].y);
    barrier(CLK_LOCAL_MEM_FENCE);
    big[l] = big[l] / (1UL << 32) + big[l] % (3UL << 32);
    y[l] = sqrt(tile[7 - l]) + (tile[l] - 1.5e15) / 8;
}
