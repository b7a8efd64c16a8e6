// Rows overlap by one element, because the pitch is too small.
// launch: global=8x8 local=4x4
// args: out[64] constant 0
kernel void gradient(global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * (8 - BUG) + x] = 100 * y + x; // expect: data-race argument=out
}
