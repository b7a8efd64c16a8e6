// Arithmetic in half precision.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void rounded(global half *out) {
    half large = 2048;
    half2 sums = large + (half2)(1, 2);
    out[get_global_id(0)] = sums.x;
}
// launch: global=2 local=2
// args: out[2] constant 0
// needs: cl_khr_fp16

/* session values
(ndscope) break 6
…
(ndscope) run
…
(ndscope) info locals
large = 2048
sums = (2048, 2050)
*/
