// Infinity is taken from infinity in place, in double precision.
// launch: global=2 local=2
// args: x[2] constant 1 1e300
// needs: cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void cancel(global double *x) {
    int i = get_global_id(0);
    double large = x[i] * (BUG ? x[i] : 2);
    x[i] = large;
    x[i] -= large; // expect: nan work_item=1,0,0
}
