// Every conversion of floats, and infinity.
// launch: global=1
// args: x[4] constant 1234.5 -0.015625 1e10 0
// prints: 0,0,0 "1234.500000 -0.015625 1.234500e+03 -1.562500E-02\n"
// prints: 0,0,0 "1234.5 1E+10 0 0.00000 -0.016\n"
// prints: 0,0,0 "[   1234.50] [1234.50   ] [-000000.02] [+1234.5] [0.]\n"
// prints: 0,0,0 "0x1.34ap+10 -0X1.00P-6\n"
// prints: 0,0,0 "inf -INF\n"
kernel void floats(global const float *x) {
    printf("%f %F %e %E\n", x[0], x[1], x[0], x[1]);
    printf("%g %G %g %#g %.2g\n", x[0], x[2], x[3], x[3], x[1]);
    printf("[%10.2f] [%-10.2f] [%010.2f] [%+.1f] [%#.0f]\n", x[0], x[0], x[1], x[0], x[3]);
    printf("%a %.2A\n", x[0], x[1]);
    printf("%f %F\n", x[0] / x[3], x[1] / x[3]);
}
