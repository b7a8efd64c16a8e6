// Sums of products that round, and that the compiler may fuse, give the same bits.
// launch: global=64 local=16
// args: x[64] random -1 1; y[64] unwritten
kernel void polynomial(global const float *x, global float *y) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 8; k++) {
        sum = sum * x[i] + x[k];
        sum -= x[k + 8] * x[63 - i];
    }
    y[i] = sum / 3 + x[i] * 0.1f;
}
