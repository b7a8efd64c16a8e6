// Only the last work-item of a 3D range with an offset goes too far.
// launch: global=4x4x4 local=2x2x2 offset=1x2x3
// args: cells[64]; out[64] unwritten
kernel void next_cell(global const int *cells, global int *out) {
    int x = get_global_id(0) - 1, y = get_global_id(1) - 2, z = get_global_id(2) - 3;
    int i = (z * 4 + y) * 4 + x;
#if BUG
    out[i] = cells[i + 1]; // expect: out-of-bounds argument=cells index=64 size=64 work_item=4,5,6
#else
    out[i] = cells[(i + 1) & 63];
#endif
}
