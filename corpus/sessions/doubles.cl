// A double keeps all its digits.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void thirds(global double *out) {
    double third = (get_global_id(0) + 1) / 3.0;
    double2 both = (double2)(third, 1e300);
    out[get_global_id(0)] = both.x;
}
// launch: global=4 local=2
// args: out[4] constant 0
// needs: cl_khr_fp64

/* session values
(ndscope) break 7 if third > 0.5
…
(ndscope) run
…
(ndscope) info locals
third = 0.6666666666666666
both = (0.6666666666666666, 1e+300)
(ndscope) print out[1] * 3
out[1] * 3 = 2
*/
