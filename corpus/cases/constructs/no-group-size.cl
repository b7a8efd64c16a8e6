// The driver chooses the group for a prime number of work-items.
// launch: global=1009
// args: x[1009]; y[1009] random -1 1; a = 0.5
kernel void saxpy(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
