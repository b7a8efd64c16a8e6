// An optional buffer is used without a test.
// launch: global=32 local=8
// args: x[32]; bias = null; y[32] unwritten
kernel void add_bias(global const float *x, global const float *bias, global float *y) {
    int i = get_global_id(0);
    float value = x[i];
    if (BUG || bias)
        value += bias[i]; // expect: out-of-bounds argument=bias
    y[i] = value;
}
