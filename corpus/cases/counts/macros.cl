// A macro's code counts where it is used, once for each time that it expands an argument.
// launch: global=16 local=8
// args: x[16]; y[16] unwritten
#define SQUARE(value) ((value) * (value))
#define SIZE (2 * 2)
#define ADD_ALL(sum, values)       \
    for (int k = 0; k < SIZE; k++) \
        sum += values[k]

kernel void expand(global const float *x, global float *y) {
    int i = get_global_id(0); // count: 16
    float sum = SQUARE(x[i]); // count: 16 global_read=16*8 float=16
    ADD_ALL(sum, x); // count: 16*5 global_read=16*4*4 float=16*4 int=16*5+16*4
#if SIZE > 4
    sum = 0;
#endif
    y[i] = sum * SQUARE(3.0f); // count: 16 global_write=16*4 float=16
}
