// The oldest language, which has no static functions, with warnings as errors.
// launch: global=16 local=8
// args: x[16]; total[1] constant 0
// options: -cl-std=CL1.1 -Werror
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable

int mirrored(__local const int *tile, int l) {
    return tile[7 - l];
}

__kernel void old(__global const int *x, __global int *total) {
    __local int tile[8];
    int l = get_local_id(0);
    tile[l] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(total, mirrored(tile, l) / (l + 1));
}
