// The last vstore8 ends one byte past the buffer.
// launch: global=8 local=4
// args: out[64] constant 0
// tags: quick
kernel void fill(global uchar *out) {
    int i = get_global_id(0);
    vstore8((uchar8)(i + 1), i, out + BUG); // expect: out-of-bounds argument=out work_item=7,0,0
}
