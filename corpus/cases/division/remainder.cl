// Euclid's algorithm tests the wrong variable.
// launch: global=8 local=4
// args: x[8] range 6 6; y[8] unwritten
uint common_divisor(uint a, uint b) {
    for (int step = 0; step < 20 && (BUG ? a : b) != 0; step++) {
        uint rest = a % b; // expect: division-by-zero
        a = b;
        b = rest;
    }
    return a;
}

kernel void with_36(global const uint *x, global uint *y) {
    y[get_global_id(0)] = common_divisor(x[get_global_id(0)], 36);
}
