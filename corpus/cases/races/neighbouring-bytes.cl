// Work-items own a byte each, and update it through the word that holds it.
// launch: global=32 local=16
// args: flags[32] constant 0
kernel void mark(global uchar *flags) {
    int i = get_global_id(0);
#if BUG
    ((global uint *)flags)[i / 4] |= 1 << 8 * (i % 4); // expect: data-race argument=flags
#else
    flags[i] |= 1;
#endif
}
