// Commas, and operands that are never evaluated.
// launch: global=8 local=4
// args: x[8]; vectors[1]; out[8] unwritten
kernel void unevaluated(global const int *x, global const float4 *vectors, global int *out) {
    int i = get_global_id(0), k = 0, a, b, grid[3][5];
    char same_size[sizeof x[1000]];
    int sizes = sizeof(x[k++ + 1000]) + sizeof grid[7] + sizeof(grid) + sizeof(1 / k) + sizeof same_size;
    __typeof__(x[-1] + 1) sum = vec_step(vectors[99]) + __alignof__(vectors[99]);
    for (a = 0, b = 7; a < b; a++, b--)
        sum += (k += x[a], x[b]);
    out[k++, i] = (sum += sizes, sum + k);
}
