// One lane of the vector after the last is written.
// launch: global=16 local=8
// args: colours[16]
kernel void make_opaque(global float4 *colours) {
    int i = get_global_id(0);
    colours[i + BUG].w = 1; // expect: out-of-bounds argument=colours work_item=15,0,0
}
