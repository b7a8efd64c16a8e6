// The output is indexed by the local id, so groups that differ only in z overwrite each other.
// launch: global=2x2x4 local=2x2x2
// args: out[16] constant 0
kernel void depth(global int *out) {
    int z = BUG ? get_local_id(2) : get_global_id(2);
    out[(z * 2 + get_global_id(1)) * 2 + get_global_id(0)] = get_global_id(2) + 1; // expect: data-race argument=out
}
