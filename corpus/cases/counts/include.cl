// A helper's code counts on its own lines, in its own file.
// launch: global=16 local=8
// args: x[18]; weights[3]; y[16] unwritten
#include "taps.h"

kernel void convolve(global const float *x, constant float *weights, global float *y) {
    int i = get_global_id(0); // count: 16
    float sum = tap(x, weights, i, 0); // count: 16
    y[i] = sum + tap(x, weights, i, 1) + tap(x, weights, i, 2); // count: 16 global_write=16*4 float=16*2
}
