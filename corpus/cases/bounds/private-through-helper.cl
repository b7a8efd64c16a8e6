// A helper is given the array's size in bytes as its length.
// launch: global=8 local=4
// args: x[8]; y[8] unwritten
void fill(short *values, int length, short first) {
    for (int k = 0; k < length; k++)
        values[k] = first + k; // expect: out-of-bounds size=4
}

kernel void ramp(global const short *x, global short *y) {
    short window[4];
    int i = get_global_id(0);
    fill(window, BUG ? sizeof window : sizeof window / sizeof *window, x[i]);
    y[i] = window[i & 3];
}
