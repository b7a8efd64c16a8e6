// An atomic is aimed at a byte, and not at the word that holds it.
// launch: global=16 local=8
// args: flags[20] constant 0
kernel void set_flags(global uchar *flags) {
    int i = get_global_id(0);
#if BUG
    atomic_or((global uint *)(flags + i), 1); // expect: misaligned argument=flags
#else
    atomic_or((global uint *)(flags + (i & ~3)), 1 << 8 * (i & 3));
#endif
}
