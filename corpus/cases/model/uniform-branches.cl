// Whole warps take one way, but for one of the 8 at the guard, where 16 lanes stay.
// launch: global=256 local=64
// args: y[256] constant 0; n = 240
kernel void branches(global int *y, int n) {
    int i = get_global_id(0), value = 1;
    if (i / 32 % 2) // model: active_lanes=32 divergence=0
        value = i * i; // model: active_lanes=32
    if (i < n) // model: active_lanes=32 divergence=0.125
        y[i] = value; // model: active_lanes=30 global_writes=3.75/3.75
}
