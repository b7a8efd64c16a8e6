// Halves as numbers.
// launch: global=8 local=4
// args: x[8] range 0 0.5; y[8] unwritten
// needs: cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void halves(global half4 *x, global half *y) {
    int i = get_global_id(0);
    half own[2] = {x[i].x, 2};
    x[i].hi *= own[1];
    y[i] = own[i & 1] + x[i].w / (half)4;
}
