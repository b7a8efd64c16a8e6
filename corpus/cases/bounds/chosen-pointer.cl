// One of two buffers is chosen by ?:, and the other one's length is used.
// launch: global=32 local=16
// args: large[32]; small[31]; out[32] unwritten
kernel void interleave(global const int *large, global const int *small, global int *out) {
    int i = get_global_id(0);
    global const int *source = i & 1 ? small : large;
    int last = !BUG && (i & 1) ? 30 : 31;
    out[i] = source[min(i, last)]; // expect: out-of-bounds argument=small index=31 size=31 work_item=31,0,0
}
