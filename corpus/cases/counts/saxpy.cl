// Of 128 work-items, 100 pass the guard.
// launch: global=128 local=32
// args: x[100]; y[100]; a = 2; n = 100
kernel void saxpy(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0); // count: 128
    if (i < n) // count: 128 int=128
        y[i] += a * x[i]; // count: 100 global_read=100*8 global_write=100*4 float=100*2
}
