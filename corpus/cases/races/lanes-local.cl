// Two work-items share a vector. Even and odd lanes are apart, but even and high ones overlap.
// NVIDIA's compiler stores the whole vector, so the output must not depend on which lanes survive.
// launch: global=16 local=16
// args: out[8] unwritten
// allow: uninitialized-read
kernel void interleave(global int4 *out) {
    local int4 pairs[8];
    int l = get_local_id(0);
    if (l % 2 == 0)
        pairs[l / 2].even = (int2)(l + 1); // expect: data-race argument=pairs
    else
#if BUG
        pairs[l / 2].hi = (int2)(l + 1); // expect: data-race argument=pairs
#else
        pairs[l / 2].odd = (int2)(l + 1);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 8)
        out[l] = (pairs[l] & 0) + l;
}
