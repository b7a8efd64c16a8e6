// Pointers, arrays and address spaces hidden behind names.
// launch: global=8 local=8
// args: rows[32] of float; out[8] unwritten
typedef float real;
typedef real Row[4];
typedef global real *Output;
typedef local real Shared;
typedef enum { FIRST, LAST = 3, COUNT } Column;
enum { GROUP = 2 * COUNT };

real ends(global const Row *row);
real pick(const real values[COUNT], Column column) {
    return values[column];
}

kernel void named(global const Row *rows, Output out) {
    Shared tile[GROUP];
    size_t l = get_local_id(0);
    Row own = {rows[l][FIRST], 1, 2, ends(rows + l)};
    tile[l] = pick(own, l & 1 ? FIRST : LAST);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = tile[GROUP - 1 - l];
}

real ends(global const Row *row) {
    return (*row)[FIRST] + row[0][LAST];
}
