// Four work-items fill a vector lane by lane, and two take the same lane.
// launch: global=32 local=16
// args: out[8] constant 0
kernel void fill_lanes(global int4 *out) {
    int i = get_global_id(0);
    global int4 *vector = out + i / 4;
    if (i % 4 == 0)
        out[i / 4].x = i + 1;
    if (i % 4 == 1)
        vector->y = i + 1;
    if (i % 4 == 2)
        (*vector).z = i + 1; // expect: data-race argument=out
    if (i % 4 == 3)
#if BUG
        out[i / 4].s2 = i + 1; // expect: data-race argument=out
#else
        out[i / 4].s3 = i + 1;
#endif
}
