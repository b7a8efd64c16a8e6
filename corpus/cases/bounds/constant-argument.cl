// A filter of five taps is read as one of six.
// launch: global=32 local=8
// args: x[40]; taps[5]; y[32] unwritten
kernel void convolve(global const float *x, constant float *taps, global float *y) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 5 + BUG; k++)
        sum += x[i + k] * taps[k]; // expect: out-of-bounds argument=taps index=5 size=5
    y[i] = sum;
}
