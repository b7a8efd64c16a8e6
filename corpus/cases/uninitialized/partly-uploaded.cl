// The host wrote 31 of the 32 elements.
// launch: global=32 local=8
// args: x[32] written 0 124; y[32] constant 0
kernel void twice(global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < 31 + BUG)
        y[i] = 2 * x[i]; // expect: uninitialized-read argument=x index=31 work_item=31,0,0
}
