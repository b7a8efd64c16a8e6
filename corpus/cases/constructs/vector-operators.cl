// Comparisons, selections and literals of vectors, and arithmetic on narrow types.
// launch: global=8 local=4
// args: a[8]; bytes[8] range 200 1; out[8] unwritten
kernel void operators(global const int4 *a, global uchar4 *bytes, global int4 *out) {
    int i = get_global_id(0);
    int4 mask = a[i] > 9 && a[i] % 3 != 0;
    int4 chosen = mask ? a[i] / (int4)(1, 2, 3, 4) : -a[i];
    int4 mixed = (int4)(a[i].zw, a[7 - i].x, !mask.y);
    bytes[i] += (uchar4)100;
    bytes[i].x /= (char)-3;
    bytes[i].y %= 300;
    out[i] = shuffle2(chosen, mixed, (uint4)(0, 5, 2, 7)) << (a[i] & 3) | convert_int4(bytes[i]) / 7;
}
