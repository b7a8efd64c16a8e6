// Pixels of three bytes are stored as four, so each spills into the next.
// launch: global=16 local=8
// args: rgb[52] constant 0
kernel void grey_ramp(global uchar *rgb) {
    int i = get_global_id(0);
#if BUG
    vstore4((uchar4)(i + 1), 0, rgb + 3 * i); // expect: data-race argument=rgb
#else
    vstore3((uchar3)(i + 1), i, rgb);
#endif
}
