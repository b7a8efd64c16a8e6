// The kernels whose time under instrumentation is held to targets. Each takes a size, then its buffers.
#define TILE 16
#define GROUP 256

__kernel void matmul(int n, __global const float *a, __global const float *b, __global float *out) {
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int from = 0; from < n; from += TILE) {
        a_tile[y][x] = a[row * n + from + x];
        b_tile[y][x] = b[(from + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

__kernel void reduction(int n, __global const float *in, __global float *out) {
    __local float sums[GROUP];
    int i = get_global_id(0), own = get_local_id(0);
    sums[own] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = GROUP / 2; step > 0; step /= 2) {
        if (own < step)
            sums[own] += sums[own + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0)
        out[get_group_id(0)] = sums[0];
}

__kernel void stencil(int n, __global const float *in, __global float *out) {
    int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1)
        out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
    else
        out[at] = in[at];
}

// Touches all of its buffers, with however many work-items. Every one of them reads.
__kernel void sweep(int n, __global const float *in, __global float *out) {
    float own = in[get_global_id(0) % n];
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = in[i] + own;
}
