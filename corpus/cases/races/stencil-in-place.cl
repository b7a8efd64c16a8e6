// A stencil writes into its own input.
// launch: global=62 local=31 offset=1
// args: grid[64] random 1 1000; next[64] constant 0
kernel void relax(global int *grid, global int *next) {
    int i = get_global_id(0);
    global int *out = BUG ? grid : next;
    int sum = grid[i - 1] + grid[i + 1]; // expect: data-race argument=grid
    out[i] = sum / 2; // expect: data-race argument=grid
}
