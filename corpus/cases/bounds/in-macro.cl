// A macro lacks the brackets round its argument.
// launch: global=8x8 local=4x4
// args: grid[64]; out[64] unwritten
#if BUG
#define INDEX(row, column) (row * 8 + column)
#else
#define INDEX(row, column) ((row) * 8 + (column))
#endif
#define AT(row, column) grid[INDEX(row, column)]

kernel void flip(global const int *grid, global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    int mirrored = AT(7 - y, x); // expect: out-of-bounds argument=grid size=64
    out[INDEX(y, x)] = mirrored;
}
