// Heat spreads over a square plate whose edges wrap round. A round is one pass along x and one
// along y. The plate is stored row by row, and its side, a power of two, is the global size.

// `rate` is the share of a cell's heat that flows to each neighbour; every line has its own.
float blend(float rate, float before, float here, float after) {
    return here + rate * (before + after - 2.0f * here);
}

// Neighbouring work-items touch neighbouring cells.
__kernel void diffuse_rows(__global const float *rates, __global const float *from,
                           __global float *to) {
    const int side = get_global_size(0);
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    const int left = (x - 1) & (side - 1);
    const int right = (x + 1) & (side - 1);
    to[y * side + x] =
        blend(rates[y], from[y * side + left], from[y * side + x], from[y * side + right]);
}

// FLAW: the same amount of work, but neighbouring work-items are a whole row apart, so each
// touches cache lines of its own. Swapping the two ids cures it.
__kernel void diffuse_columns(__global const float *rates, __global const float *from,
                              __global float *to) {
    const int side = get_global_size(0);
    const int x = get_global_id(1);
    const int y = get_global_id(0);
    const int up = (y - 1) & (side - 1);
    const int down = (y + 1) & (side - 1);
    to[y * side + x] =
        blend(rates[x], from[up * side + x], from[y * side + x], from[down * side + x]);
}
