// A real algorithm whose guarded accesses change hands at every barrier.
// launch: global=128 local=64
// args: keys[128] random -1000 1000; tile = local 256
kernel void sort(global int *keys, local int *tile) {
    int l = get_local_id(0), n = get_local_size(0);
    tile[l] = keys[get_global_id(0)];
    for (int size = 2; size <= n; size <<= 1)
        for (int step = size >> 1; step > 0; step >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = l ^ step;
            if (other > l && (tile[l] > tile[other]) == !(l & size)) {
                int held = tile[l];
                tile[l] = tile[other];
                tile[other] = held;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[get_global_id(0)] = tile[l];
}
