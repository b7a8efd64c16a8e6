// One pointer leads into private, local and global memory in turn.
// It takes OpenCL C 2.0, which the devices with the extension below have.
void add(int *to, int more) {
    *to += more;
}
kernel void anywhere(global int *out, global atomic_int *total) {
    local int tile[4];
    int lid = get_local_id(0), own = 1;
    tile[lid] = 10;
    add(&own, lid);
    add(&tile[lid], lid);
    add(out + get_global_id(0), 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    int expected = -1;
    atomic_compare_exchange_strong(total + get_global_id(0), &expected, own);
    out[get_global_id(0)] += work_group_reduce_add(own) + expected;
}
// launch: global=8 local=4
// args: out[8] constant 100; total[8] of int
// options: -cl-std=CL2.0
// needs: cl_intel_vec_len_hint

/* session spaces
(ndscope) work-item 6
…
(ndscope) break add
…
(ndscope) run
…
(ndscope) print to
to = &own
(ndscope) continue
…
(ndscope) print to
to = &tile[2]
(ndscope) continue
…
(ndscope) print to
to = &out[6]
(ndscope) break 16
…
(ndscope) continue
…
(ndscope) print own
own = 3
(ndscope) print tile
tile = {10, 11, 12, 13}
(ndscope) print expected
expected = 6
(ndscope) print out[4]@4
out[4]@4 = {107, 107, 107, 107}
(ndscope) next
…
(ndscope) print out[6]
out[6] = 123
*/
