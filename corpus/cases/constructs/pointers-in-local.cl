// Pointers to global and to local memory are kept in local memory.
// launch: global=16 local=8
// args: a[16]; b[16] range 50 1; out[16] unwritten
kernel void shared_pointers(global const int *a, global const int *b, global int *out) {
    global const int *local sources[8];
    local int *local slots[8];
    local int values[8];
    int i = get_global_id(0), l = get_local_id(0);
    sources[l] = (l & 1 ? a : b) + i;
    slots[l] = &values[(l + 3) % 8];
    barrier(CLK_LOCAL_MEM_FENCE);
    *slots[7 - l] = *sources[7 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = values[l];
}
