// Variables that are hard to follow, and a condition on memory that others are writing.
int set(int *to, int value) {
    return *to = value;
}
kernel void awkward(global int *out) {
    local int tile[4];
    int lid = get_local_id(0), kept;
    int first = 5, pair[2] = {set(&kept, first), 2};
    goto past;
    int skipped;
past:
    set(&skipped, 11);
    global int *far = out + 5000;
    tile[lid] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0) tile[0] = get_group_id(0) + 2;
    out[get_global_id(0)] = pair[0] + skipped;
}
// launch: global=16 local=4
// args: out[16] constant 3

/* session variables
(ndscope) tbreak set
…
(ndscope) run
…
(ndscope) up
…
(ndscope) print first
first = 5
(ndscope) break 14
…
(ndscope) continue
…
(ndscope) print skipped
skipped = 11
(ndscope) print far[-4999]
far[-4999] = 3
*/

/* session unsettled
(ndscope) break 17 if get_global_id(0) == 13 && tile[0] == 1
…
(ndscope) run
…
[Work-item (13, 0, 0): …
…
*/
