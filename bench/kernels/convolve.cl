// A 7 x 7 filter over an image with a border. A work-item computes PX x PY pixels, whose columns
// are adjacent or, with SPREAD, a group's width apart. With STAGE, a group first copies its part of
// the image to local memory. Any group size works, and all variants give the same bits.
#define SIDE 7

__kernel void convolve(int n, __global const float *image, __constant float *weights,
                       __global float *out, __local float *tile) {
    const int lx = get_local_size(0), ly = get_local_size(1);
    const int left = get_group_id(0) * lx * PX, top = get_group_id(1) * ly * PY;
    const int x = get_local_id(0) * (SPREAD ? 1 : PX), y = get_local_id(1) * PY;
    const int step = SPREAD ? lx : 1, pitch = n + SIDE - 1;
    image += top * pitch + left;
#if STAGE
    const int width = lx * PX + SIDE - 1;
    for (int i = get_local_id(1); i < ly * PY + SIDE - 1; i += ly)
        for (int j = get_local_id(0); j < width; j += lx)
            tile[i * width + j] = image[i * pitch + j];
    barrier(CLK_LOCAL_MEM_FENCE);
#define PIXEL(row, column) tile[(row) * width + (column)]
#else
#define PIXEL(row, column) image[(row) * pitch + (column)]
#endif
    float sum[PY][PX] = {{0}};
#pragma unroll UNROLL
    for (int v = 0; v < SIDE; v++)
#pragma unroll
        for (int u = 0; u < SIDE; u++)
            for (int i = 0; i < PY; i++)
                for (int j = 0; j < PX; j++)
                    sum[i][j] = fma(PIXEL(y + i + v, x + j * step + u), weights[v * SIDE + u],
                                    sum[i][j]);
    for (int i = 0; i < PY; i++)
        for (int j = 0; j < PX; j++)
            out[(top + y + i) * n + left + x + j * step] = sum[i][j];
}
