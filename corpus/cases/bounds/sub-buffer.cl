// The read leaves a sub-buffer, though not the buffer that it is part of.
// launch: global=64 local=32
// args: whole[4096]; window = part whole 4096 256; sums[64] unwritten
kernel void pair_sums(global const int *whole, global const int *window, global int *sums) {
    int i = get_global_id(0);
#if BUG
    int next = i + 1;
#else
    int next = (i + 1) % 64;
#endif
    sums[i] = whole[i] + window[next]; // expect: out-of-bounds argument=window index=64 size=64 work_item=63,0,0
}
