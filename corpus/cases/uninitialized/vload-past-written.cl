// The last vector takes in a byte that the host did not write.
// launch: global=8 local=4
// args: text[32] written 0 31; y[8] constant 0
kernel void checksum(global const uchar *text, global uint *y) {
    int i = get_global_id(0);
    if (i < 7 + BUG)
        y[i] = as_uint(vload4(i, text)); // expect: uninitialized-read argument=text work_item=7,0,0
}
