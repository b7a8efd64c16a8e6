// Each changes c even where all is zero, so that a replay has to restore it.

__kernel void add(__global const float *a, __global const float *b, __global float *c) {
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i] + 1.0f;
}

__kernel void update(__global const float *a, __global const float *b, __global float *c) {
    size_t i = get_global_id(0);
    c[i] += a[i] + 1.0f;
}

__kernel void multiply(__global const float *a, __global const float *b, __global float *c) {
    int row = get_global_id(0) / 1024, column = get_global_id(0) % 1024;
    float sum = 1.0f;
    for (int k = 0; k < 1024; k++)
        sum += a[row * 1024 + k] * b[k * 1024 + column];
    c[row * 1024 + column] = sum;
}
